"""Signal processing, written with no thought for the compiler."""

import numpy as np

from support import assert_matches_numpy, sample


def bandpass(taps, low, high, rate):
    assert taps % 2 == 1, "the number of taps must be odd"
    n = np.arange(taps) - (taps - 1) / 2
    h = 2 * high / rate * np.sinc(2 * high / rate * n) - 2 * low / rate * np.sinc(
        2 * low / rate * n
    )
    return h * np.hamming(taps)


def heart_rate(ecg, rate=250.0):
    ecg = np.asarray(ecg, dtype=float)
    filtered = np.convolve(ecg - ecg.mean(), bandpass(51, 5, 15, rate), "same")
    width = round(0.15 * rate)
    energy = np.convolve(
        np.diff(filtered, prepend=filtered[0]) ** 2, np.ones(width) / width, "same"
    )
    threshold = 0.5 * np.percentile(energy, 98)

    peaks = []
    for i in range(1, len(energy) - 1):
        if energy[i - 1] < energy[i] >= energy[i + 1] and energy[i] > threshold:
            if not peaks or i - peaks[-1] > 0.25 * rate:
                peaks.append(i)
            elif energy[i] > energy[peaks[-1]]:
                peaks[-1] = i
    if len(peaks) < 2:
        raise ValueError(f"found only {len(peaks)} beats")
    intervals = np.diff(peaks) / rate
    return {
        "peaks": peaks,
        "bpm": 60 / intervals.mean(),
        "rmssd": np.sqrt(np.mean(np.diff(intervals) ** 2)),
    }


def kalman_track(measurements, dt, q=0.05, r=0.5):
    F = np.array([[1, dt], [0, 1]])
    H = np.array([[1.0, 0.0]])
    Q = q * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
    x, P = np.zeros(2), np.eye(2)
    states, covariances = [], []
    log_likelihood = 0
    for z in measurements:
        x = F @ x
        P = F @ P @ F.T + Q
        if not np.isnan(z):
            y = z - H @ x
            S = H @ P @ H.T + r
            K = P @ H.T @ np.linalg.inv(S)
            x += K @ y
            P = (np.eye(len(x)) - K @ H) @ P
            log_likelihood -= 0.5 * (np.log(2 * np.pi * S.item()) + y.item() ** 2 / S.item())
        states.append(x)
        covariances.append(P)

    smoothed = np.array(states)
    for k in reversed(range(len(states) - 1)):
        predicted = F @ covariances[k] @ F.T + Q
        gain = covariances[k] @ F.T @ np.linalg.inv(predicted)
        smoothed[k] += gain @ (smoothed[k + 1] - F @ states[k])
    return smoothed, np.stack(covariances), log_likelihood


def test_heart_rate(mode):
    t = np.arange(3000) / 250
    ecg = np.exp(-(((t + 0.03 * np.sin(t)) % 0.8 - 0.4) ** 2) / 4e-4) + 0.02 * sample(3000)
    assert_matches_numpy(heart_rate, ecg)


def test_kalman_track(mode):
    positions = 3 + np.arange(40) * 0.7 + 0.1 * sample(40)
    positions[[7, 20]] = np.nan
    assert_matches_numpy(kalman_track, positions, 0.5)
