# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Runs the example silicon, and compares the frames that it writes with ASE's Tersoff potential."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from ase.calculators.tersoff import Tersoff, TersoffParameters
from ase.io import iread

SILICON = TersoffParameters(
    m=3,
    gamma=1,
    lambda3=1.7322,
    c=1.0039e5,
    d=16.218,
    h=-0.59826,
    n=0.78734,
    beta=1.0999e-6,
    lambda2=1.7322,
    B=471.18,
    R=2.85,
    D=0.15,
    lambda1=2.4799,
    A=1830.8,
)

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "frames.xyz"
    subprocess.run([sys.argv[1], path], check=True)
    frames = list(iread(path))

assert len(frames) == 6
for atoms in frames[::2]:
    ours = atoms.get_potential_energy(), atoms.get_forces(), atoms.get_stress()
    atoms.calc = Tersoff({("Si", "Si", "Si"): SILICON})
    theirs = atoms.get_potential_energy(), atoms.get_forces(), atoms.get_stress()
    for found, expected in zip(ours, theirs, strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=1e-9 * np.abs(expected).max())
