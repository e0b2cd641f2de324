import contextlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hashrig.algorithm import Digest, KnownAnswer, Work, read_vectors
from hashrig.algorithm.vectors import MAX_FILE_BYTES
from hashrig.errors import HashrigError

BLOCK = {"header": "aa" * 76 + "01020000", "pow_hash": "0x00FF", "coin": "Coin", "height": 7}
SHARE = {"header_hash": "bb" * 32, "nonce": 2**63, "final_hash": "01", "mix_hash": "cc", "epoch": 2}


def document(*vectors):
    return json.dumps({"algorithm": "x", "vectors": vectors})


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    file = tmp_path_factory.mktemp("vectors") / "answers.json"

    def read(text, encoding="utf-8"):
        file.write_text(text, encoding=encoding)
        return read_vectors(file)

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_both_shapes_of_answer(read, encoding):
    block = KnownAnswer("Coin block 7", Work(b"\xaa" * 76, 0, 7), 0x201, Digest(255))
    share = KnownAnswer("vector 2", Work(b"\xbb" * 32, 2), 2**63, Digest(1, b"\xcc"))
    assert read(document(BLOCK, SHARE), encoding) == ("x", (block, share))


REFUSED = {
    "cannot read vectors": ["{", "[" * 100_000],
    "larger than": [" " * (MAX_FILE_BYTES + 1)],
    "at least one vector": ["[]", document()],
    "vector 2 is not an object": [document(BLOCK, 3)],
    "'header' must be hex": [document({**BLOCK, "header": "abc"}), document({**BLOCK, "header": 12})],
    "'nonce' is not the last four bytes": [document({**BLOCK, "nonce": 1})],
    "'nonce' must be a whole number": [document({**SHARE, "nonce": bad}) for bad in (-1, True, 1.5, None)],
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(read, cause):
    for text in REFUSED[cause]:
        with pytest.raises(HashrigError, match=rf"answers\.json: .*{cause}"):
            read(text)


def test_a_missing_file(tmp_path):
    with pytest.raises(HashrigError, match="No such file"):
        read_vectors(tmp_path / "absent.json")


@given(
    st.sampled_from([BLOCK, SHARE]),
    st.sampled_from(sorted({*BLOCK, *SHARE})),
    st.none() | st.integers() | st.floats() | st.text() | st.lists(st.integers()),
)
def test_any_value_is_read_or_refused(read, vector, key, value):
    with contextlib.suppress(HashrigError):
        _, [answer] = read(document({**vector, key: value}))
        assert answer.name.isprintable()
        assert answer.nonce >= 0
