"""Who handed in what, and when, in each platform's download."""

import gzip
import io
import tarfile
from zoneinfo import ZoneInfo

import pytest
from helpers import NO_MEAN_TERM, RIGHT, grades, marks, write, zipped

from grader import limits
from grader.errors import GraderError, Unreadable
from grader.instructor.intake.download import open_download
from grader.instructor.intake.layouts import recognise
from grader.submission.folders import collect

NEW_YORK = ZoneInfo("America/New_York")
CODE = "def f(): pass"


def tar_bytes(files, compression="gz"):
    with tarfile.open(fileobj=(packed := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            member = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def link(name, target, kind=tarfile.SYMTYPE):
    member = tarfile.TarInfo(name)
    member.type, member.linkname = kind, target
    return member


@pytest.fixture(params=["class", "class.zip", "class.tar.gz"])
def read(request, tmp_path):
    """Reads files, or a list of names, as a download that is packed in each way."""

    def read(files, zone=NEW_YORK):
        files = files if isinstance(files, dict) else dict.fromkeys(files, CODE)
        path = tmp_path / str(len(list(tmp_path.iterdir()))) / request.param
        if path.suffix == ".zip":
            zipped(path, files)
        elif path.suffix == ".gz":
            write(path.parent, {path.name: tar_bytes({f"./{n}": files[n] for n in files})})
        else:
            write(path, files)
        return recognise(open_download(path, tmp_path / "out"), ("layernorm", "adam"), zone)

    return read


def files_of(layout):
    found = {}
    for hand_in in layout.hand_ins:
        found.setdefault(hand_in.student, []).extend(f.name for f in hand_in.collect().files)
    return found


def times_of(layout):
    return [(h.student, h.pieces[0].submitted_at) for h in layout.hand_ins]


def warned(layout):
    return {h.student for h in layout.hand_ins if any(piece.warning for piece in h.pieces)}


@pytest.mark.parametrize(
    ("names", "students", "ignored"),
    [
        ("1001_layernorm.py 1002_layernorm.py 1003.zip", "1001 1002 1003", ""),
        ("1001_layernorm.py 1002_layernorm.zip 1003.7z 1004/a.py", "1001 1002 1003 1004", ""),
        ("ann.py bob.zip cy.tar.gz adam_lee.zip", "ann bob cy adam_lee", ""),
        ("layernorm_1001.py layernorm_1002.py", "1001 1002", ""),
        ("v00912345_adam.py hw1234_adam.py my_adam.py", "v00912345 hw1234 my", ""),
        ("layernorm_ann.py layernorm_bob.py", "ann bob", ""),
        ("1001.py 1002.py adam.py", "1001 1002", "adam.py"),
        ("adam.py adam_step.py adam_bias.py cs231n_utils.py plot_adam.py", "class", ""),
        ("adam.py pyvenv.cfg bin/activate_this.py", "class", ""),
        ("1_layernorm.py 2_layernorm.py", "1 2", ""),
        ("ann_layernorm.py bob_layernorm.py layernorm.py", "ann bob", "layernorm.py"),
        ("a/adam.py b/adam.py solution.py adam.py a.xlsx", "a b", "a.xlsx adam.py solution.py"),
        ("layernorm.py layernorm_old.py layernorm-2.py my_layernorm.py tools.py", "class", ""),
        ("a/hw/layernorm.py a/hw/timestamp.txt b.zip c.zip", "a b c", ""),
        ("a/hw/timestamp.txt b/hw/timestamp.txt c.zip notes.txt", "a b c", "notes.txt"),
        ("a_1001_22_layernorm.py b.zip", "a_1001_22 b", ""),
        ("a/x_1001_88001_layernorm.py b/y_1002_88002_layernorm.py", "a b", ""),
        ("a/one/adam.py a/two/adam.py a/three/adam.py b/adam.py", "a b", ""),
        ("mon/a/adam.py mon/b/adam.py tue/c/adam.py tue/d/adam.py e.zip", "a b c d e", ""),
        (
            "mon/a/adam.py mon/b/adam.py mon/c/adam.py mon/d_adam.py mon/x.pdf",
            "a b c d",
            "mon/x.pdf",
        ),
        (
            "in/a_1001_88001_adam.py in/b_1002_88002_adam.py in/x.pdf y.pdf",
            "1001 1002",
            "y.pdf in/x.pdf",
        ),
    ],
)
def test_one_students_files_change_nobody_elses_id(read, names, students, ignored):
    layout = read(names.split())
    assert (layout.students, layout.ignored) == (set(students.split()), ignored.split())


def test_a_script_among_folders_is_no_student(read):
    layout = read({"a/adam.py": CODE, "notes.py": "x = 1"})
    assert (layout.students, layout.ignored) == ({"a"}, ["notes.py"])


def test_one_students_timestamp_is_not_believed(read):
    stamp = {"a/hw/layernorm.py": CODE, "a/hw/timestamp.txt": "2027-01-01 10:00:00 UTC"}
    assert times_of(read(stamp | {"b/layernorm.py": CODE})) == [("a", None), ("b", None)]


def test_a_folder_of_downloads(read):
    weeks = [f"w{n}/s_100{s}_880{n}{s}_adam.py" for n in (1, 2) for s in (1, 2)]
    assert [h.student for h in read(weeks).hand_ins] == ["1001", "1002", "1001", "1002"]
    with pytest.raises(GraderError, match="one at a time"):
        read(weeks + [f"m/S_{n}_assignsubmission_file/adam.py" for n in (1, 2)])


def test_canvas_names(read):
    uuid = "0f8fad5b-d9cb-469f-a165-70867728950e"
    layout = read(
        [
            f"a_1042_88001_layernorm-{uuid}.py",
            "a_1042_88002_tools.py",
            "b_1043_88003_20270042_layernorm.py",
            "c_57_88004_1042_layernorm.py",
            "team_101_1044_88005_layernorm.py",
            "team_7_LATE_1045_88006_layernorm.py",
            "group3_1046_88007_layernorm.py",
            "anon_Xy12Z_88008_layernorm.py",
            "LATE_anon_xY12z_88009_layernorm.py",
            "d_1047_88010_hw/layernorm.py",
            "team_8_1048_text.html",
        ]
    )
    assert files_of(layout) == {
        "1042": [f"layernorm-{uuid}.py", "tools.py"],
        "1043": ["20270042_layernorm.py"],
        "57": ["1042_layernorm.py"],
        **{id: ["layernorm.py"] for id in ("1044", "1045", "1046", "Xy12Z", "xY12z")},
        "1047": ["hw/layernorm.py"],
        "1048": [],
    }
    assert len(layout.hand_ins) == len(layout.students)
    assert {h.student for h in layout.hand_ins if h.pieces[0].marked_late} == {"1045", "xY12z"}


def test_a_canvas_name_with_two_readings_is_listed(read):
    assert warned(read(["team_7_1044_88005_layernorm.py"])) == {"1044"}


def test_moodle_teams(read):
    layout = read(
        [
            "Team Red_12_assignsubmission_file/layernorm.py",
            "Default group_assignsubmission_file/layernorm.py",
            "Falcons_13_assignsubmission_file_x_99_assignsubmission_file_layernorm.py",
            "Team Red-Student A_771_assignsubmission_file_/layernorm.py",
        ]
    )
    assert {h.student: h.group for h in layout.hand_ins} == {
        "group-12": "Team Red",
        "group-Default group": "Default group",
        "13": "",
        "771": "",
    }


def receipt(who, time, rest=""):
    return (
        f"Name: {who}\r\nAssignment: HW_2\r\nDate Submitted: {time}\r\nCurrent Grade: -\r\n{rest}"
    )


def test_blackboard(read):
    first, second = (f"HW_2_s_01_attempt_2026-11-0{day}-01-30-00" for day in (1, 2))
    group, far = (f"HW_2_{who}_attempt_2026-11-03-10-00-00" for who in ("Group 1", "s_03"))
    renamed = f"Files:\r\n\tOriginal filename: adam (1).py\r\n\tFilename: {first}_adam20281.py\r\n"
    forged = "\r\nComments:\r\nName: B (s_02)\r\nDate Submitted: January 1, 2020 1:00:00 AM EST\r\n"
    layout = read(
        {
            f"{first}.txt": receipt("A (s_01)", "Sunday, November 1, 2026 1:30:00 AM EST", renamed),
            f"{first}_adam20281.py": CODE,
            f"{first}_tools.py": CODE,
            f"{second}.txt": receipt(
                "A (s_01)", "Monday, 2 November 2026 09:00:00 o'clock GMT", forged
            ),
            f"{second}_adam.py": CODE,
            "HW_2_s_02_attempt_2026-11-03-11-00-00_adam.py": CODE,
            f"{group}.txt": receipt("Group 1", "mardi 3 novembre"),
            f"{group}_adam.py": CODE,
            f"{far}.txt": receipt("C (s_03)", "Tuesday, November 3, 2026 10:00:00 AM PST"),
            f"{far}_adam.py": CODE,
        }
    )
    assert times_of(layout) == [
        ("group-Group 1", "2026-11-03T10:00:00-05:00"),
        ("s_01", "2026-11-01T01:30:00-05:00"),  # the second 1:30 of that night
        ("s_01", "2026-11-02T09:00:00+00:00"),
        ("s_02", "2026-11-03T11:00:00-05:00"),
        ("s_03", None),
    ]
    assert files_of(layout)["s_01"] == ["adam (1).py", "tools.py", "adam.py"]
    assert warned(layout) == {"s_03"} and not layout.ignored


@pytest.mark.parametrize(
    ("prefixes", "students"),
    [("HW2_alee HW2_b_roy", "alee b_roy"), ("HW_2_a HW_2_b", "a b"), ("HW_2_a", "HW_2_a")],
)
def test_blackboard_without_receipts(read, prefixes, students):
    layout = read([f"{p}_attempt_2026-12-03-10-00-00_adam.py" for p in prefixes.split()], None)
    assert layout.students == set(students.split()) and "time_zone" in layout.description
    assert {time for _, time in times_of(layout)} == {None}


def test_brightspace(read):
    layout = read(
        [
            "1001-555 - Student A - Dec 3, 2026 1000 AM/adam.py",
            "1001-555 - Student A - Dec 4, 2026 1205\u202fAM/adam.py",
            "1002-555 - 20270042 - Student B - Jan 4, 2027 905 PM - a - adam.py",
            "1002-555 - 20270042 - Student B - Jan 4, 2027 905 PM - tools.py",
            "1003-555 - Student C - 4 January 2027 2105/adam.py",
            "1004-555 - Student D - 4 janv. 2027 21h05/adam.py",
            "index.html",
        ]
    )
    assert times_of(layout) == [
        ("1001", "2026-12-03T10:00:00-05:00"),
        ("1001", "2026-12-04T00:05:00-05:00"),
        ("1002", "2027-01-04T21:05:00-05:00"),
        ("1003", "2027-01-04T21:05:00-05:00"),
        ("1004", None),
    ]
    assert files_of(layout)["1002"] == ["a - adam.py", "tools.py"]
    assert warned(layout) == {"1004"} and not layout.ignored
    swapped = [f"555-{n} - Student {n} - Dec 3, 2026 1000 AM/adam.py" for n in (1, 2)]
    assert read(swapped).students == {"1", "2"}


def test_gradescope_metadata_keyed_by_file(read):
    metadata = """
layernorm_x7.py:
  :submitters: [{':name': A, ':sid': '1001'}, {':name': B, ':sid': '1002'}]
  :created_at: 2026-12-03 10:00:00.000000000 Z
layernorm_k2.py:
  :submitters: [{':name': C, ':sid': '1003'}]
"""
    names = dict.fromkeys(["layernorm_x7.py", "layernorm_k2.py", "layernorm_q9.py"], CODE)
    layout = read(names | {"submission_metadata.yml": metadata})
    time = "2026-12-03T10:00:00+00:00"
    assert times_of(layout) == [("1001", time), ("1002", time), ("1003", None)]
    assert [hand_in.group for hand_in in layout.hand_ins] == ["A, B", "A, B", ""]
    assert layout.ignored == ["layernorm_q9.py"] and warned(layout) == {"1003"}


def test_only_an_environments_own_parts_are_skipped(read):
    names = """a/hw/pyvenv.cfg a/hw/adam.py a/hw/src/tools.py a/hw/bin/activate_this.py
    b/pyvenv.cfg b/adam.py b/Lib/x.py c/venv/adam.py c/venv/Scripts/x.py d/env/conda-meta/history
    d/env/lib/os.py d/lib/tools.py d/grader/_released/x d/grader/x.py d/_released_notes/adam.py"""
    assert {id: sorted(files) for id, files in files_of(read(names.split())).items()} == {
        "a": ["hw/adam.py", "hw/src/tools.py"],
        "b": ["adam.py"],
        "c": ["venv/adam.py"],
        "d": ["_released_notes/adam.py", "lib/tools.py"],
    }


@pytest.mark.slow
def test_archives_through_the_command(grade_class, out):
    grade_class(
        {
            "a.tar.gz": tar_bytes({"./hw/layernorm.py": RIGHT, "./hw/._layernorm.py": "junk"}),
            "b.7z": b"7z\xbc\xaf\x27\x1c",
            "c_layernorm.py": NO_MEAN_TERM,
            "d/work.rar": b"Rar!",
            "d/layernorm.py": NO_MEAN_TERM,
            "e/hw/pyvenv.cfg": "",
            "e/hw/layernorm.py": RIGHT,
        }
    )
    assert marks(out) == {"a": "10", "b": "missing", "c": "8.25", "d": "8.25", "e": "10"}
    assert all("only zip and tar archives" in grades(out)[s]["review"] for s in "bd")


@pytest.mark.parametrize(
    ("name", "compression"),
    [("a.tar", ""), ("a.TGZ", "gz"), ("a.tar.bz2", "bz2"), ("a.tar.xz", "xz"), ("a.tar.gz", "")],
)
def test_a_students_tar(tmp_path, name, compression):
    files = {"x.py": CODE, link("y.py", "x.py", tarfile.LNKTYPE): "", link("z.txt", "x.py"): ""}
    packed = tar_bytes(files, compression)
    collector = collect(write(tmp_path, {name: packed}) / name)
    assert [(f.name, f.data) for f in collector.files] == [
        (f"{name}/{file}", CODE.encode()) for file in ("x.py", "y.py")
    ]
    assert collector.data == []
    cut = packed[: len(packed) // 2 if compression else 1024]
    assert collect(write(tmp_path, {name: cut}) / name).others == [f"{name} (a damaged archive)"]


@pytest.mark.slow(but_one_in=3)
@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"../x.py": CODE}, "outside"),
        ({"/x.py": CODE}, "outside"),
        ({link("x.py", "../b/x.py"): ""}, "link"),
        ({link("x.py", "../b/x.py", tarfile.LNKTYPE): ""}, "link"),
        ({"zeros.bin": bytes(3 * limits.MB)}, "limit of 2 MB"),
        ({f"d{n}/": "" for n in range(101)}, "100 entries"),
        ({"b.tgz": tar_bytes({"c.tgz": tar_bytes({"d.tgz": tar_bytes({})})})}, "nested"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_tar_past_a_limit(tmp_path, monkeypatch, files, cause):
    monkeypatch.setattr(limits, "SUBMISSION_BYTES", 2 * limits.MB)
    monkeypatch.setattr(limits, "SUBMISSION_FILES", 10)
    with pytest.raises(Unreadable, match=cause):
        collect(write(tmp_path, {"a.tgz": tar_bytes(files)}) / "a.tgz")


def test_a_tar_header_of_any_claimed_length_is_not_read(tmp_path):
    header = tarfile.TarInfo("x")
    header.type, header.size = tarfile.GNUTYPE_LONGNAME, 2**40
    write(tmp_path, {"a.tgz": gzip.compress(header.tobuf(tarfile.GNU_FORMAT))})
    assert collect(tmp_path / "a.tgz").unopened == ["a.tgz (a damaged archive)"]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("class.7z", b"7z", "Only zip and tar"),
        ("class.tar.xz", tar_bytes({"a/x.py": CODE}, "xz")[:60], "damaged or cut off"),
        ("class.tgz", tar_bytes({"a/x.py": bytes(2 * limits.MB)}), "more than 1 MB. Unpack"),
    ],
    ids=["7z", "cut", "large"],
)
def test_a_download_that_cannot_be_opened(tmp_path, monkeypatch, name, data, cause):
    monkeypatch.setattr(limits, "TAR_DOWNLOAD_BYTES", limits.MB)
    with pytest.raises(GraderError, match=cause):
        open_download(write(tmp_path, {name: data}) / name, tmp_path / "out")


def test_small_data_files_are_kept_apart(tmp_path):
    large = {f"s/a/{n}.npy": bytes(limits.DATA_FILE_BYTES) for n in range(10)}
    huge = {"s/huge.csv": bytes(limits.DATA_FILE_BYTES + 1), "private.txt": "not theirs"}
    write(tmp_path, large | huge | {"s/x.py.txt": CODE, "s/z.JSON": "{}", "s/essay.pdf": ""})
    zipped(tmp_path / "s/more.zip", {"eps.txt": "1e-5"})
    (tmp_path / "s/link.txt").symlink_to(tmp_path / "private.txt")
    collector = collect(tmp_path / "s")
    data = {file.name: file.data for file in collector.data}
    assert list(data) == [*(f"a/{n}.npy" for n in range(7)), "more.zip/eps.txt", "z.JSON"]
    assert data["more.zip/eps.txt"] == b"1e-5"
    assert {*data, "huge.csv", "link.txt", "essay.pdf"} <= set(collector.others)
    assert [file.name for file in collector.files] == ["x.py.txt"]


def test_each_attempt_in_a_download_counts_with_its_own_time(grade_class, tmp_path, out):
    settings = "time_zone = 'America/New_York'\n[assignments.layernorm]\ndue = 2026-12-03\n"
    write(tmp_path, {"course.toml": settings + "[late]\npercent_per_day = 10"})
    attempts = {("a", 3): NO_MEAN_TERM, ("a", 4): RIGHT, ("b", 3): NO_MEAN_TERM, ("b", 9): RIGHT}
    grade_class(
        {
            f"HW2_{student}_attempt_2026-12-0{day}-22-00-00_layernorm.py": source
            for (student, day), source in attempts.items()
        }
    )
    assert marks(out) == {"a": "9", "b": "8.25"}


def test_a_later_attachment_id_does_not_make_a_canvas_file_newer(grade_class, out):
    uuid = "0f8fad5b-d9cb-469f-a165-70867728950e"
    grade_class(
        {
            f"a_1042_88002_layernorm-{uuid}.py": RIGHT,
            "b_1043_88003_layernorm.py": RIGHT,
            "b_1043_88004_layernorm-1.py": NO_MEAN_TERM,
        }
    )
    assert marks(out) == {"1042": "10", "1043": "10"}
    assert grades(out)["1043"]["review"]


@pytest.mark.slow(but_one_in=2)
@pytest.mark.parametrize(
    ("name", "data", "words"),
    [("work.7z", b"7z", "work.7z"), ("work.zip", None, "points outside its archive")],
)
def test_a_later_attempt_that_cannot_be_read_is_listed(
    grade_class, out, tmp_path, name, data, words
):
    data = data or zipped(tmp_path / "bad.zip", {"../layernorm.py": RIGHT}).read_bytes()
    first, second = (f"HW2_s01_attempt_2026-12-0{day}-10-00-00_" for day in (3, 4))
    grade_class({f"{first}layernorm.py": NO_MEAN_TERM, second + name: data})
    assert grades(out)["s01"]["score"] == "8.25" and words in grades(out)["s01"]["review"]
