import json
import socket
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace
from pydicom import dcmread, uid
from pynetdicom import AE, build_context, evt
from pynetdicom.dimse import DIMSEServiceProvider
from PySide6.QtCore import Qt

from mammoreader import (
    IncompleteRetrieval,
    Server,
    UserError,
    load,
    pacs_find,
    pacs_get,
    pacs_send,
    read_collection,
    survey_study,
)
from mammoreader.collection.pacs.queries import FIND, GET
from mammoreader.errors import Cancelled
from mammoreader.gui.coordinator.wizard import NewStudyWizard
from mammoreader.gui.pacs.find_dialog import FindDialog
from mammoreader.gui.pacs.send_dialog import SendDialog
from mammoreader.gui.viewer.window import ViewerWindow
from tests.collection.servers import LOOPBACK, certificate, free_port, orthanc, relay
from tests.collection.sets import exam, film, table
from tests.imaging.dicom_samples import dicom, item, write_dicom
from tests.imaging.stacks import stack_pixels, write_stack

EXAMS = {
    "A23": ("007", "Müller^Anna", "20230110"),
    "A21": ("007", "Müller^Anna", "20210105"),
    "A19": ("007", "Müller^Anna", "20190103"),
    "B23": ("p2", "Lee^Bea", "20230214"),
    "C23": ("p3", "Lee^Cy", "20230301"),
}


def header_of(accession, patient, name, day):
    return {
        "PatientID": patient,
        "SpecificCharacterSet": "ISO_IR 192",
        "PatientName": name,
        "StudyDate": day,
        "AccessionNumber": accession,
        "StudyInstanceUID": uid.generate_uid(),
        "SeriesInstanceUID": uid.generate_uid(),
    }


@pytest.fixture(scope="module")
def pacs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pacs")
    for accession, about in EXAMS.items():
        header = header_of(accession, *about)
        exam(folder / "in" / accession, about[0], about[2], views=("L CC", "R CC"), **header)
        del header["SeriesInstanceUID"]
        if accession == "B23":
            write_stack(folder / "in" / "stack.dcm", stack_pixels(3), **header)
            form = {"Modality": "OT", "SOPClassUID": uid.SecondaryCaptureImageStorage}
            write_dicom(
                folder / "in" / "form.dcm", film(), SeriesInstanceUID="1.2", **form, **header
            )
    scan = header_of("U22", "007", "Müller^Anna", "20220101")
    write_dicom(folder / "in" / "scan.dcm", film(), Modality="US", **scan)
    with orthanc(folder) as (server, our_port):
        sent = pacs_send(folder / "in", server)
        assert len(sent.stored) == 13 and not sent.failed
        yield server, our_port, folder


def accessions(exams):
    return [each.accession for each in exams]


def visible(folder):
    return read_collection(folder).images if folder.exists() else ()


def test_finding(pacs, run_cli):
    server = pacs[0]
    assert accessions(pacs_find(server, patient="007")) == ["A23", "A21", "A19"]
    assert accessions(pacs_find(server, name="müll", date="..2021")) == ["A21", "A19"]
    assert accessions(pacs_find(server, name="lee, b")) == ["B23"]
    assert accessions(pacs_find(server, date="2023-02..2023-03-01")) == ["C23", "B23"]
    status, out, _ = run_cli("pacs", "find", "--server", server, "--accession", "A21", "--json")
    (found,) = json.loads(out)
    assert (status, found["name"], found["date"]) == (0, "Müller Anna", "2021-01-05")
    for search, named in (({}, "Give a patient"), ({"patient": "*"}, "match others")):
        with pytest.raises(UserError, match=named):
            pacs_find(server, **search)


@pytest.mark.parametrize("move", [False, True], ids=["get", "move"])
def test_an_exam_arrives_with_its_priors_and_nothing_else(pacs, move, tmp_path):
    server, our_port, source = pacs
    server = replace(server, move_port=our_port if move else None)
    wanted = [*pacs_find(server, accession="A23"), *pacs_find(server, patient="p2")]
    assert sum(each.fetched for each in pacs_get(server, tmp_path, wanted, priors=1).exams) == 7
    anna, bea = read_collection(tmp_path).patients
    assert [str(each.day) for each in anna.exams] == ["2023-01-10", "2021-01-05"]
    assert len(list(tmp_path.rglob("*.dcm"))) == 7
    (stack,) = (image.path for image in bea.images if image.source.frames == 3)
    assert np.array_equal(load(stack).pixels, load(source / "in" / "stack.dcm").pixels)
    again = pacs_get(server, tmp_path, wanted, priors=None)
    assert [each.fetched for each in again.exams] == [2, 0]
    with socket.socket() as probe:
        assert probe.connect_ex((LOOPBACK, our_port)), "nothing listens any longer"


def test_a_table_becomes_a_labelled_collection(pacs, tmp_path, run_cli):
    rows = ["A23;malignant;L;61", "A23;normal;R;61", "B23;normal;;55", "Z9;normal;;50"]
    wanted = table(tmp_path, "Accession No;Pathology;Side;Age", *rows, name="wanted.csv")
    out = tmp_path / "out"
    words = ("pacs", "get", "--server", pacs[0], "--table", wanted, "--out", out, "--priors")
    status, _, message = run_cli(*words)
    assert status == 1 and "Z9: the server has no such exam" in message
    pacs_get(pacs[0], out, table(tmp_path, "accession,truth", "C23,normal", name="more.csv"))
    cases = {"source": str(out), "positive": ["malignant"]}
    survey = survey_study({"template": "diagnostic", "cases": cases})
    assert (survey.positive, survey.negative, survey.patients_with_priors) == (1, 2, 1)
    assert len(survey.left_out) == 1 and "Z9" in survey.left_out[0]


def test_an_accession_number_of_another_woman_is_not_retrieved(pacs, tmp_path):
    wanted = table(tmp_path, "accession,mrn", "A23,7", "B23,p3", name="wanted.csv")
    with pytest.raises(IncompleteRetrieval, match=r"B23: the table gives the patient p3") as raised:
        pacs_get(pacs[0], tmp_path / "out", wanted)
    assert [each.exam.accession for each in raised.value.retrieval.exams] == ["A23"]
    assert {image.patient for image in visible(tmp_path / "out")} == {"007"}


@pytest.mark.parametrize(("fault", "named"), [("drop", "was dropped"), ("stall", "timed out")])
def test_a_broken_link_leaves_no_exam_that_looks_whole(pacs, fault, named, tmp_path):
    server, wanted = pacs[0], pacs_find(pacs[0], accession="A23")
    patience = 4 if fault == "stall" else server.timeout_s
    # The link breaks within the prior's second image.
    with relay(server, 42_000, fault) as address, pytest.raises(UserError, match=named):
        pacs_get(Server(address, timeout_s=patience), tmp_path, wanted, priors=1)
    kept = len(list(tmp_path.rglob("*.dcm")))
    assert kept == 3 and not visible(tmp_path)
    (resumed,) = pacs_get(server, tmp_path, wanted, priors=1).exams
    assert (resumed.images, resumed.fetched, len(visible(tmp_path))) == (4, 1, 4)


@pytest.mark.parametrize("dropped", [False, True])
def test_a_late_turn_of_pynetdicoms_own_thread_takes_no_answer(pacs, dropped, monkeypatch):
    """On a busy computer it takes one more turn after it has been told to pause."""
    send = DIMSEServiceProvider.send_msg

    def send_and_let_it_run(provider, *message):
        if dropped:
            provider.dul.socket.socket.shutdown(socket.SHUT_RDWR)
        send(provider, *message)
        provider.assoc._reactor_checkpoint.set()
        provider.assoc.join(0.2)
        provider.assoc._reactor_checkpoint.clear()

    monkeypatch.setattr(DIMSEServiceProvider, "send_msg", send_and_let_it_run)
    if dropped:
        with pytest.raises(UserError, match="was dropped"):
            pacs_find(pacs[0], accession="A23")
    else:
        assert [each.accession for each in pacs_find(pacs[0], accession="A23")] == ["A23"]


def test_an_image_that_the_server_has_lost_keeps_its_exam_out(pacs, tmp_path):
    server, _, folder = pacs
    files = filter(Path.is_file, (folder / "storage").glob("??/??/*"))
    lost = next(path for path in files if b"C23" in path.read_bytes()[:1500])
    hidden = lost.rename(tmp_path / ".lost")
    try:
        with pytest.raises(IncompleteRetrieval, match=r"C23: only [01] of the 2 images arrived"):
            pacs_get(server, tmp_path, pacs_find(server, name="Lee"))
    finally:
        hidden.rename(lost)
    assert {image.patient for image in visible(tmp_path)} == {"p2"}


def test_a_retrieval_can_be_stopped(pacs, tmp_path):
    def stop(stage, done, total):
        if any(tmp_path.rglob("*.dcm")):
            raise Cancelled

    with pytest.raises(Cancelled):
        pacs_get(pacs[0], tmp_path, pacs_find(pacs[0], patient="p3"), progress=stop)
    assert not visible(tmp_path)


def test_refusals_name_their_cause(pacs, run_cli, tmp_path):
    server = pacs[0]
    for broken, named in (
        (replace(server, address=str(server).replace("PACS", "OTHER")), "refused the association"),
        (replace(server, our_title="STRANGER"), "STRANGER"),
        (Server(f"PACS@{LOOPBACK}:{free_port()}"), "cannot be reached: connection refused"),
        (replace(server, tls=True, timeout_s=1), "cannot be reached"),
    ):
        with pytest.raises(UserError, match=named):
            pacs_find(broken, patient="007")
    with relay(server, 0, "stall") as address, pytest.raises(UserError, match="timed out"):
        pacs_find(Server(address, timeout_s=0.3), patient="007")
    wrong_port = replace(server, move_port=free_port())
    with pytest.raises(IncompleteRetrieval, match="only 0 of the 2"):
        pacs_get(wrong_port, tmp_path, pacs_find(server, patient="p3"))
    status, _, message = run_cli("pacs", "find", "--server", "pacs:104", "--patient", "1")
    assert status == 1 and "AET@HOST:PORT" in message


def test_tls(tmp_path):
    (theirs, their_key), (ours, our_key) = (
        certificate(tmp_path, "pacs"),
        certificate(tmp_path, "us"),
    )
    settings = {
        "DicomTlsEnabled": True,
        "DicomTlsCertificate": theirs,
        "DicomTlsPrivateKey": their_key,
        "DicomTlsTrustedCertificates": ours,
    }
    files = exam(tmp_path / "in", "p1", views=["L CC"], SeriesInstanceUID="1.2")
    client = {"authority": theirs, "certificate": ours, "key": our_key}
    with orthanc(tmp_path, client, **settings) as (server, our_port):
        assert pacs_send(files, server).stored == tuple(files)
        for port in (None, our_port):
            out = tmp_path / f"out{port}"
            pacs_get(replace(server, move_port=port), out, pacs_find(server, patient="p1"))
            assert len(visible(out)) == 1
        for broken, named in (
            (replace(server, authority=ours), "TLS failed.*certificate verify failed"),
            (replace(server, key=their_key), "TLS cannot use"),
            (Server(server.address), "needs TLS"),
        ):
            with pytest.raises(UserError, match=named):
                pacs_find(broken, patient="p1")


def test_what_a_careless_server_adds_is_not_kept(tmp_path):
    asked, other = (dicom(film(), **header_of(name, name, name, "20230101")) for name in "ab")
    keys = ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "PatientID", "Modality")

    def find(event):
        for each in (asked, other)[: 1 + (event.identifier.QueryRetrieveLevel == "STUDY")]:
            yield 0xFF00, item(**{key: each.get(key) for key in keys})

    def get(event):
        yield from (2, (0xFF00, other), (0xFF00, asked))

    entity = AE("PACS")
    entity.supported_contexts = [build_context(FIND), build_context(GET)]
    entity.add_supported_context(asked.SOPClassUID, scu_role=True, scp_role=True)
    handlers = [(evt.EVT_C_FIND, find), (evt.EVT_C_GET, get)]
    listener = entity.start_server((LOOPBACK, 0), block=False, evt_handlers=handlers)
    try:
        server = f"PACS@{LOOPBACK}:{listener.server_address[1]}"
        pacs_get(server, tmp_path, pacs_find(server, patient="a"))
    finally:
        entity.shutdown()
    assert [dcmread(path).PatientID for path in tmp_path.rglob("*.dcm")] == ["a"]


def test_sending_names_each_file_that_was_not_stored(pacs, tmp_path, run_cli):
    files = exam(tmp_path, "p9", views=["L CC", "R CC"], SeriesInstanceUID="1.9")
    odd = write_dicom(tmp_path / "odd.dcm", film(), SOPClassUID="1.2.3", StudyInstanceUID="1.3")
    status, out, message = run_cli("pacs", "send", tmp_path, "--server", pacs[0])
    assert status == 1 and "stored 2 files" in out and f"{odd} was not stored" in message
    with relay(pacs[0], 400, "drop") as address:
        sent = pacs_send(files, address)
    assert sent.stored == (files[0],) and "dropped" in sent.failed[files[1]]
    with pytest.raises(UserError, match="Nothing was sent"):
        pacs_send([files[0], table(tmp_path, "a,b")], pacs[0])


def test_the_viewer_opens_what_was_retrieved(pacs, qtbot, tmp_path):
    qtbot.addWidget(window := ViewerWindow())
    window.choose_from_pacs()
    dialog = window.findChild(FindDialog)
    dialog.server_form.address.setText(str(pacs[0]))
    dialog.folder.setText(str(tmp_path))
    dialog.server_form.address.setFocus()
    for _ in range(2):
        dialog.focusNextChild()
    qtbot.keyClicks(dialog.focusWidget(), "007")
    qtbot.keyClick(dialog.search["patient"], Qt.Key.Key_Return)
    qtbot.waitUntil(lambda: dialog.results.topLevelItemCount() == 3, timeout=20_000)
    dialog.retrieve_button.click()
    qtbot.waitUntil(lambda: window.exam is not None, timeout=20_000)
    assert str(window.exam.day) == "2023-01-10" and len(visible(tmp_path)) == 4

    files = exam(tmp_path / "results", "p8", "20200101", ["L CC"], SeriesInstanceUID="1.8")
    sending = SendDialog(window, files)
    assert sending.server_form.server().address == str(pacs[0])
    assert pacs_find(pacs[0], patient="p8") == []
    with qtbot.waitSignal(sending.sent, timeout=20_000):
        sending.send_button.click()
    assert len(pacs_find(pacs[0], patient="p8")) == 1


def test_the_wizard_takes_its_cases_from_a_table_of_accession_numbers(pacs, qtbot, tmp_path):
    qtbot.addWidget(wizard := NewStudyWizard())
    wizard.choose_from_pacs()
    dialog = wizard.findChild(FindDialog)
    dialog.server_form.address.setText(str(pacs[0]))
    dialog.folder.setText(str(tmp_path / "out"))
    dialog.retrieve(table(tmp_path, "accession,truth", "A23,malignant", "C23,normal"))
    qtbot.waitUntil(lambda: "of 2 patients" in wizard.found.text(), timeout=20_000)
    assert wizard.protocol().source == str(tmp_path / "out")


def test_the_window_resumes_a_table_or_goes_on_with_the_whole_exams(pacs, qtbot, tmp_path):
    qtbot.addWidget(window := ViewerWindow())
    window.choose_from_pacs()
    dialog = window.findChild(FindDialog)
    dialog.server_form.address.setText(str(pacs[0]))
    dialog.folder.setText(str(tmp_path / "out"))
    (wanted := tmp_path / "wanted.csv").write_text("accession\nB23\nX1\n")
    dialog.retrieve(wanted)
    qtbot.waitUntil(lambda: not dialog.busy, timeout=20_000)
    assert dialog.go_on_button.text() == "Go on with 1 whole exam"
    wanted.write_text("accession\nB23\nX1\nC23\n")
    dialog.retrieve_button.click()
    qtbot.waitUntil(lambda: not dialog.busy, timeout=20_000)
    assert "X1: the server has no such exam" in dialog.outcome.toPlainText()
    with qtbot.waitSignal(dialog.retrieved) as retrieved:
        dialog.go_on_button.click()
    assert [each.exam.accession for each in retrieved.args[0].exams] == ["B23", "C23"]
    qtbot.waitUntil(lambda: bool(window.shown) and not window.exams.scanning)
