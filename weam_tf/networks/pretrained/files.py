"""A checkpoint's files, in a folder or on the Hub. This module loads without TensorFlow."""

import json
import re
from pathlib import Path
from typing import Any

from weam_tf.base.errors import InputError

CONFIG = "config.json"
HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*", re.ASCII)


class Files:
    """A checkpoint's files. Those on the Hub are fetched on first use, all from one commit.

    Args:
        name: A model's name on the Hugging Face Hub, or a folder.
        revision: A branch, tag or commit on the Hub, or None for the default branch.

    Attributes:
        revision: The commit that the files come from, or None for a folder.
        out_of_reach: The files that were asked for, and about which the Hub gave no answer.
    """

    def __init__(self, name: str, revision: str | None) -> None:
        self.name, self.revision = name, revision
        self.out_of_reach: set[str] = set()
        self._folder = Path(name).expanduser()
        self._is_local = self._folder.is_dir()
        if self._is_local:
            self.revision = None
        elif self._folder.exists() or not HUB_NAME.fullmatch(name):
            raise InputError(
                f"--pretrained takes a folder or a name on the Hub. {name} is neither."
            )
        elif config := self._fetched(CONFIG, needed=True):
            self.revision = config.parent.name

    def find(self, file: str) -> Path | None:
        """Return a file's local path, downloading it if necessary, or None if it is unavailable."""
        if not self._is_local:
            return self._fetched(file, needed=False)
        return self._folder / file if (self._folder / file).is_file() else None

    def json(self, file: str) -> dict[str, Any] | None:
        """Return the contents of a JSON file, or None if the file is unavailable."""
        if not (path := self.find(file)):
            return None
        try:
            return dict(json.loads(path.read_bytes()))
        except (ValueError, TypeError):
            raise damaged(path) from None

    def lacks(self, what: str, advice: str = "") -> InputError:
        """Return the error to raise for the missing file `what`, ending with `advice`."""
        # A mirror gives the same error for a file that it lacks as when it cannot be reached.
        or_else = ", or the Hub could not be reached for it" * (not self._is_local)
        return InputError(f"{self.name} has no {what}{or_else}. {advice}".strip())

    def _fetched(self, file: str, needed: bool) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        try:
            return Path(hf_hub_download(self.name, file, revision=self.revision))
        except errors.GatedRepoError:
            raise InputError(
                f"{self.name} is gated. Accept its terms on the Hugging Face Hub, and put your "
                f"token in HF_TOKEN."
            ) from None
        except errors.RevisionNotFoundError:
            raise InputError(f"{self.name} has no revision {self.revision}.") from None
        except (errors.RepositoryNotFoundError, errors.HFValidationError):
            raise InputError(
                f"{self.name} is no folder, and the Hugging Face Hub has no such model. A private "
                f"one needs your token in HF_TOKEN."
            ) from None
        except errors.EntryNotFoundError as error:
            is_absent = isinstance(error, errors.RemoteEntryNotFoundError)
            if not is_absent:
                self.out_of_reach.add(file)
            if not needed:
                return None
            if is_absent:
                raise InputError(f"{self.name} has no {file}.") from None
            raise InputError(
                f"{self.name} is no folder, and could not be fetched from the Hugging Face Hub: "
                f"{_reason(error)}. Check the name and the network."
            ) from None
        except Exception as error:  # the errors of the Hub's HTTP library have no public base class
            raise InputError(
                f"The download of {file} from {self.name} failed: {_reason(error)}. Run the same "
                f"command to try again."
            ) from error


def damaged(path: Path) -> InputError:
    """Return the error to raise for a file that cannot be parsed."""
    return InputError(f"{path.resolve()} is cut short or damaged. Delete it, and fetch it again.")


def _reason(error: BaseException) -> str:
    lines = str(error.__cause__ or error).strip().splitlines() or [type(error).__name__]
    return lines[0][:200].rstrip(".:")
