"""Every stated limit. Each is far above what students bring; docs/limits.md lists them."""

from grader.records import dataclass

MB = 1024 * 1024

FILE_BYTES = 128 * MB  # one submitted file, stored notebook output included
CODE_CHARACTERS = 500_000  # the code in one file
NOTEBOOK_BRACKETS = 5_000_000  # each list or object takes 20 times its text to parse
SUBMISSION_BYTES = 512 * MB  # one student's code files and archives, unpacked
SUBMISSION_FILES = 20_000
FOLDER_DEPTH = 32
ARCHIVE_DEPTH = 3
DATA_FILE_BYTES = 1 * MB  # past these three, a data file is left out, and nothing is refused
DATA_BYTES = 8 * MB
DATA_FILES = 200
DOCUMENT_BYTES = 32 * MB  # a scan or a PDF; past these three, too, it is only left out
DOCUMENTS_BYTES = 96 * MB
DOCUMENTS = 100
TAR_DOWNLOAD_BYTES = 16_384 * MB  # a class's compressed tar, unpacked
TAR_DOWNLOAD_ENTRIES = 2_000_000
CANDIDATES = 50  # files that could be the answer to one assignment
OWN_MODULES = 20  # a student's own files that one answer imports
WORD_LIST_BYTES = 16 * MB  # for `grader train --data`
PAGE_IMAGE_BYTES = 16 * MB  # the images of one handout or walkthrough
TABLE_BYTES = 16 * MB  # a roster or a gradebook
SHOWN_CHARACTERS = 100_000  # of one file in `grader review`, without its images
SHOWN_OUTPUT_CHARACTERS = 5_000  # of one output in a notebook
SHOWN_PDF_PAGES = 30
FORMULA_CHARACTERS = 5_000
COMMENT_CHARACTERS = 10_000

REPLY_BYTES = 16 * MB  # one returned value
REPLY_TEXT_BYTES = 4 * MB  # the part of it that is not array data
VALUE_DEPTH = 32
PRINTED_CHARACTERS = 2_000
OUT_OF_MEMORY_EXIT = 86  # the status with which a plain worker ends itself at its limit


@dataclass(frozen=True)
class Limits:
    """What a worker may use. A course can change these in course.toml."""

    seconds: float = 3.0  # per call, on top of an allowance that scales with the solution's time
    memory_mb: int = 512
    libraries: tuple[str, ...] = ()  # importable beside NumPy and the standard library
