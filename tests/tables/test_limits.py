import gzip
import tracemalloc

import pytest

from apps.errors import TableError
from apps.tables.limits import check_limits


@pytest.fixture
def small_limits(monkeypatch):
    for name, value in {"MAX_ROWS": 1000, "MAX_UNPACKED": 20_000_000, "CHUNK": 100_000}.items():
        monkeypatch.setattr(f"apps.tables.limits.{name}", value)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"question\n" + b"a\n" * 1100, "2 million rows"),
        (lambda: gzip.compress(b'{"question": "a"}\n' * 1100), "2 million rows"),
        (lambda: b"[" + b'{"question": "a"},' * 1100, "2 million rows"),
        (lambda: gzip.compress(b"\n" * 21_000_000, 1), "limit of 1 GB"),
        (lambda: gzip.compress(b"question\n" + b"a" * 15_000_000, 1), "20,000 characters"),
    ],
)
def test_a_file_past_a_limit_is_refused_without_being_unpacked(small_limits, make, cause):
    data = make()
    tracemalloc.start()
    with pytest.raises(TableError, match=cause):
        check_limits("f", data)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2_000_000


@pytest.mark.parametrize(
    "data", [b"q;a\n" + b'1;"a\nb\nc"\n' * 900, b"q,a\n" + b"1,2\n,\n\n" * 900, b"[\n" + b'{\n"q": 1\n},\n' * 900]
)
def test_lines_are_not_rows(small_limits, data):
    assert check_limits("f", data) is None


def test_an_upload_is_refused_by_its_header(researcher, project):
    response = researcher.post(f"/projects/{project.pk}/questions/", {}, CONTENT_LENGTH="300000000")
    assert (response.status_code, "limit of 200 MB" in response.text) == (413, True)
