"""Takes the workspaces and the patches that a config holds as dicts out of it, to stand for their files."""

from collections.abc import Mapping
from typing import Any

from ._arguments import to_json


def set_apart(config: Mapping[str, Any]) -> tuple[Mapping[str, Any], list[tuple[str, str]]]:
    """The config with a name in place of each such dict, and the JSON of each dict after its name."""
    measurements = config.get("measurements")
    if not isinstance(measurements, Mapping):
        return config, []
    parts = _Parts()
    changed = {name: parts.in_measurement(entry) for name, entry in measurements.items()}
    return {**config, "measurements": changed}, parts.texts


class _Parts:
    def __init__(self) -> None:
        self.texts: list[tuple[str, str]] = []

    def in_measurement(self, entry: Any) -> Any:
        workspace = entry.get("workspace") if isinstance(entry, Mapping) else None
        if not isinstance(workspace, Mapping):
            return entry
        keys = {"file": workspace} if "channels" in workspace else dict(workspace)
        if isinstance(keys.get("file"), Mapping):
            keys["file"] = self._file_name("workspace", keys["file"])
        if "patch" in keys:
            keys["patch"] = self._in_patch(keys["patch"])
        return {**entry, "workspace": keys}

    def _in_patch(self, patch: Any) -> Any:
        """A patch is a list of operations, a file, `{file, name}` for one of a set, or a list of those."""
        if isinstance(patch, Mapping) and isinstance(patch.get("file"), Mapping | list):
            return {**patch, "file": self._file_name("patch", patch["file"])}
        if not isinstance(patch, list | tuple):
            return patch
        if any(isinstance(item, Mapping) and "op" in item for item in patch):
            return self._file_name("patch", patch)
        return [self._in_patch(item) for item in patch]

    def _file_name(self, kind: str, document: Any) -> str:
        name = f"{kind}_{len(self.texts) + 1}" if self.texts else kind
        self.texts.append((name, to_json(document)))
        return f"<{name}.dict>"
