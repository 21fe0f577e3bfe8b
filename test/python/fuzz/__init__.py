"""A differential fuzzer: it writes NumPy programs, and compares dpex's answers with NumPy's.

    tools/dev run pytest test/python/test_fuzz.py --fuzz 5000 --fuzz-seed 1

Every program runs fused on the host, and in one other mode. Of 40 programs, 29 run unfused on the
host. The first OpenCL driver has 7 offloaded, 1 offloaded and unfused, and 2 by the default rules.
The last, which is the slower to build, has 1 offloaded.

Answers must be equal exactly. A refusal, a crash or a hang is a fault too. A program is set aside
if NumPy's own answer depends on the order of a sum, of a prange or of an overlapping assignment, or
if it meets a limit that the manual states: ints of 64 bits, and layouts known only at run time.

`programs` writes a program from `statements`, `expressions` and `views`. `comparison` runs it,
`shrinking` cuts a faulty one down, and `campaign` drives them all.
"""
