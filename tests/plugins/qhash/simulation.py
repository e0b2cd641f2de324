"""Qhash as a node computes it, on all 65,536 amplitudes. It uses nothing of the plugin."""

from hashlib import sha256

import numpy as np

from hashrig.algorithm import Digest

QUBITS = 16


def expectations(digest, odd_angles):
    nibbles = np.array([(byte >> 4, byte & 15) for byte in digest]).reshape(2, 2, QUBITS)
    state = np.zeros(2**QUBITS, complex)
    state[0] = 1
    for ry, rz in (2 * nibbles + odd_angles) * np.pi / 32:
        for qubit in range(QUBITS):
            zero, one = state.reshape(-1, 2, 2**qubit).swapaxes(0, 1)
            cos, sin, phase = np.cos(ry[qubit]), np.sin(ry[qubit]), np.exp(1j * rz[qubit])
            zero[:], one[:] = (cos * zero - sin * one) / phase, (sin * zero + cos * one) * phase
        for control in range(QUBITS - 1):
            controlled = state.reshape(-1, 2, 2, 2**control)[:, :, 1]
            controlled[:] = controlled[:, ::-1].copy()
    chances = abs(state) ** 2
    return [1 - 2 * chances.reshape(-1, 2, 2**qubit)[:, 1].sum() for qubit in range(QUBITS)]


def scaled_expectations(header):
    time = int.from_bytes(header[68:72], "little")
    return 32768 * np.array(expectations(sha256(header).digest(), time >= 1758762000))


def pow_hash(header):
    time, values = int.from_bytes(header[68:72], "little"), scaled_expectations(header)
    measured = (np.sign(values) * np.floor(abs(values) + 0.5)).astype(int).astype("<u2").tobytes()
    for since, zeros in ((1753105444, 32), (1753305380, 24), (1754220531, 8)):
        if time >= since and measured.count(0) >= zeros:
            return 2**256 - 1
    return int.from_bytes(sha256(sha256(header).digest() + measured).digest(), "little")


def judge(work, nonce):
    return Digest(pow_hash(work.header + nonce.to_bytes(4, "little")))
