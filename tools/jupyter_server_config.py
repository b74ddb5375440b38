"""Settings for `make lab`."""


def forget_widgets(model: dict, **_: object) -> None:
    """Save an explorer as its words. Its widget would reopen as an error."""
    cells = model["content"]["cells"] if model["type"] == "notebook" else []
    for output in (output for cell in cells for output in cell.get("outputs", [])):
        output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)


config = globals()["c"]  # which Jupyter provides
config.FileContentsManager.pre_save_hook = forget_widgets
