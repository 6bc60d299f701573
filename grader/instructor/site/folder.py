"""The folder that a site is written to. All of it gets published, so it holds nothing private."""

import json
from contextlib import suppress
from pathlib import Path

from grader.errors import GraderError
from grader.files import write_atomically
from grader.instructor.publishing.engine import Files
from grader.instructor.publishing.repository import refuse_private_folder

RECORD = ".site.json"  # the files of the last build
FOR_HOSTS = ("CNAME", "README.md", "LICENSE")  # as a new repository for Pages has them


class SiteFolder:
    def __init__(self, path: Path) -> None:
        refuse_private_folder(path)
        self.path, self.earlier = path, []
        if (path / RECORD).is_file():
            try:
                self.earlier = list(map(str, json.loads((path / RECORD).read_bytes())))
            except (ValueError, TypeError):
                raise GraderError(
                    f"{path / RECORD} is damaged. Empty {path}, and build again."
                ) from None
        elif other := next((p for p in path.glob("[!.]*") if p.name not in FOR_HOSTS), None):
            raise GraderError(
                f"{path} holds {other.name}, which would be published too. Name a new folder, or "
                "an earlier site."
            )

    def write(self, files: Files) -> None:
        """In their order, and only then are the last build's removed: the site is never broken."""
        everything = [*dict.fromkeys([*self.earlier, *files])]
        for name in everything:
            if not (self.path / name).resolve().is_relative_to(self.path.resolve()):
                raise GraderError(
                    f"Nothing was written, because {self.path / name} leads out of {self.path}."
                )
        write_atomically(self.path / RECORD, json.dumps(everything))  # in case this is cut short
        for name, data in files.items():
            if not (self.path / name).is_file() or (self.path / name).read_bytes() != data:
                write_atomically(self.path / name, data)
        for name in set(self.earlier) - files.keys():
            (self.path / name).unlink(missing_ok=True)
            with suppress(OSError):  # the first folder that is not empty
                for parent in Path(name).parents[:-1]:
                    (self.path / parent).rmdir()
        write_atomically(self.path / RECORD, json.dumps(list(files), indent=0))
