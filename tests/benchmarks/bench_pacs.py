"""Storing and retrieving 10 and 100 small exams, and one of full size, with a local Orthanc.

An exam is four views, each a series of its own. The server's work is in the time, and no network's.
"""

import sys

from pydicom import uid

from mammoreader import pacs_get, pacs_send
from tests.benchmarks.full_size_images import full_size_pixels
from tests.benchmarks.timing import command_seconds, scratch_folder, seconds_of
from tests.collection.servers import orthanc
from tests.imaging.dicom_samples import breast, write_dicom


def write_exams(folder, count, pixels):
    """Gives the table of their accession numbers."""
    names = [uid.generate_uid()[-12:] for _ in range(count)]
    for name in names:
        exam = {"PatientID": name, "AccessionNumber": name, "StudyInstanceUID": uid.generate_uid()}
        for view in ("LMLO", "RMLO", "LCC", "RCC"):
            own = {"ImageLaterality": view[0], "ViewPosition": view[1:]}
            path = folder / f"in/{name}/{view}.dcm"
            write_dicom(path, pixels, SeriesInstanceUID=uid.generate_uid(), **exam, **own)
    (table := folder / "wanted.csv").write_text("\n".join(["accession", *names]))
    return table


def main(counts):
    sets = {f"{count} small exams": (count, breast(64, 48)) for count in counts}
    sets["an exam of four 4096 x 3328 views"] = 1, full_size_pixels()
    with scratch_folder() as scratch, orthanc(scratch) as (server, _):
        for name, (count, pixels) in sets.items():
            table = write_exams(folder := scratch / name, count, pixels)
            sending = seconds_of(pacs_send, folder / "in", server)
            python = seconds_of(pacs_get, server, folder / "by Python", table)
            wanted = ("--server", server, "--table", table, "--out", folder / "by command")
            command = command_seconds("pacs", "get", *wanted)
            print(f"pacs get, {name}: command {command:.2f} s, Python {python:.2f} s")
            print(f"pacs send, {name}: Python {sending:.2f} s")


if __name__ == "__main__":
    main([int(word) for word in sys.argv[1:]] or [10, 100])
