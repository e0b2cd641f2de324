# The files that `hashrig plugin new` writes. $name is the algorithm, and $package its Python package.

pyproject.toml: |
  [build-system]
  requires = ["setuptools>=64"]
  build-backend = "setuptools.build_meta"

  [project]
  name = "hashrig-$name"
  version = "0.1.0"
  requires-python = ">=3.11"
  dependencies = ["hashrig"]

  [project.entry-points.hashrig]
  $name = "$package"

  [tool.setuptools]
  packages = ["$package"]
  package-data = { "*" = ["*.cl", "*.json"] }

README.md: |
  # $name for hashrig

  ```sh
  pip install -e .
  hashrig plugin test $name
  hashrig demo --algorithm $name
  ```

  The hash is SHA3-256 until you replace it, in `kernel.cl` and in `checker.py`. Put real blocks of your
  coin in `vectors.json`. `pytest` runs the same checks as `hashrig plugin test`.

$package/__init__.py: |
  """Registers $name with hashrig."""

  from hashrig.algorithm import WORK_GROUP, Algorithm, hookimpl
  from hashrig_plugins.common import header_checker, known_answers

  from . import checker, planner

  HASHRIG_API = 1


  @hookimpl
  def hashrig_algorithms() -> list[Algorithm]:
      return [
          Algorithm(
              name="$name",
              summary="SHA3-256 of the block header",
              planner=planner.plan,
              checker=header_checker(checker.hash_header),
              known_answers=known_answers(__name__),
              options=(WORK_GROUP,),
          )
      ]

$package/checker.py: |
  """The hash on the host. Every share passes through it before it is sent."""

  import hashlib


  def hash_header(header: bytes) -> bytes:
      return hashlib.sha3_256(header).digest()

$package/planner.py: |
  """What to allocate and launch on a device. This hash needs no memory."""

  from hashrig.algorithm import Plan, PlanRequest
  from hashrig_plugins.common import kernel_source, plan_header_search


  def plan(request: PlanRequest) -> Plan:
      return plan_header_search(request, kernel_source(__package__))

$package/kernel.cl: |
  #include "keccak.cl"

  /* The header's 80 bytes, the nonce last, and the hash's 32 are both in little-endian words. */
  INLINE void hash_header(const uint header[20], uint hash[8])
  {
      ulong state[25] = {0};
      UNROLL for (int i = 0; i < 10; i++) state[i] = (ulong)header[2 * i + 1] << 32 | header[2 * i];
      state[10] = 0x06;
      state[16] = 1UL << 63;
      for (int round = 0; round < 24; round++) keccak_round(state, KECCAK_ROUND_CONSTANTS[round]);
      UNROLL for (int i = 0; i < 8; i++) hash[i] = state[i / 2] >> 32 * (i % 2);
  }

  #include "header_search.cl"

$package/vectors.json: |
  {
    "algorithm": "$name",
    "vectors": [
      {
        "header": "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f202122232425262728292a2b2c2d2e2f303132333435363738393a3b3c3d3e3f404142434445464748494a4b4c4d4e4f",
        "pow_hash": "71c2370b4f526bf1b7e5a66c093f2124b04a02dde0a9e9505b2743d032ae340e"
      }
    ]
  }

tests/test_conformance.py: |
  import pytest

  from hashrig.testing.conformance import cases


  @pytest.mark.parametrize("case", cases("$name"), ids=str)
  def test_conformance(case):
      case.run()
