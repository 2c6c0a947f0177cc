import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

from mammoreader.collection.data_commons import COLLECTIONS, choose_series, client_can_name
from mammoreader.errors import UserError

idc_index = pytest.importorskip("idc_index")


@pytest.fixture(scope="module")
def client():
    return idc_index.IDCClient.client()


@pytest.fixture
def bucket(monkeypatch):
    """A stand-in for the public bucket, with one file in each series."""

    class Bucket(BaseHTTPRequestHandler):
        listed = []  # noqa: RUF012
        empty = False

        def do_GET(self):
            body = b"pixels"
            if prefix := parse_qs(urlsplit(self.path).query).get("prefix"):
                self.listed.append(prefix[0])
                entry = (
                    f"<Contents><Key>{prefix[0]}one.dcm</Key><Size>6</Size><ETag>e</ETag>"
                    "<LastModified>2020-01-01T00:00:00.000Z</LastModified></Contents>"
                )
                body = (
                    f"<ListBucketResult>{'' if self.empty else entry}</ListBucketResult>".encode()
                )
            self.send_response(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Bucket) as server:
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr("idc_index.index.aws_endpoint_url", address)
        monkeypatch.setenv("AWS_REGION", "us-east-1")
        monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        threading.Thread(target=server.serve_forever).start()
        yield Bucket
        server.shutdown()


@pytest.mark.parametrize("name", COLLECTIONS)
def test_whole_mammograms_of_different_patients_are_chosen(name, client):
    chosen = choose_series(client, COLLECTIONS[name], 300, seed=0)
    assert len({series.patient for series in chosen}) == 300
    assert chosen[:5] == choose_series(client, COLLECTIONS[name], 5, seed=0)
    assert all(series.licence.startswith("CC BY") and series.megabytes > 3 for series in chosen)
    rows = client.index[client.index.SeriesInstanceUID.isin([series.uid for series in chosen])]
    assert not rows.SeriesDescription.isin(["cropped images", "ROI mask images"]).any()
    with pytest.raises(UserError, match="number of patients"):
        choose_series(client, COLLECTIONS[name], 5000, seed=0)


def test_a_folder_that_the_client_would_misspell_is_refused(bucket, tmp_path, run_cli, monkeypatch):
    monkeypatch.setattr("locale.getpreferredencoding", lambda _=True: "cp1252")
    status, _, message = run_cli("data", "get", "cmmd", "--out", tmp_path / "étude", "--count", 1)
    assert status == 1 and "beyond A to Z" in message and not bucket.listed


def test_a_download_is_cited_resumes_and_leaves_nothing_half_fetched(bucket, tmp_path, run_cli):
    if not client_can_name(tmp_path):
        pytest.skip("the client cannot write to this temporary folder")
    command = ("data", "get", "cbis-ddsm", "--out", tmp_path / "mes images", "--count")
    status, printed, _ = run_cli(*command, 1)
    assert status == 0 and "CC BY 3.0" in printed
    bucket.empty = True
    status, _, message = run_cli(*command, 2)
    assert status == 1 and "could not be fetched" in message and len(bucket.listed) == 2
    files = sorted(path.name for path in tmp_path.rglob("*") if path.is_file())
    assert files == ["CITATION.txt", "one.dcm"]
