"""Settings for `make lab`."""


def forget_widgets(model: dict, **_: object) -> None:
    """Save an explorer as its words. Its widget would reopen as an error."""
    cells = model["content"]["cells"] if model["type"] == "notebook" else []
    for output in (output for cell in cells for output in cell.get("outputs", [])):
        output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)


def plain_markdown_files(_handler: object, page: dict) -> dict:
    """Show .md pages with JupyterLab's own viewer. MyST's does not scroll to a link's target."""
    disabled = [*page.get("disabledExtensions", []), "jupyterlab-myst:mime-renderer"]
    return page | {"disabledExtensions": disabled}


config = globals()["c"]  # which Jupyter provides
config.FileContentsManager.pre_save_hook = forget_widgets
config.ServerApp.tornado_settings = {"page_config_hook": plain_markdown_files}
