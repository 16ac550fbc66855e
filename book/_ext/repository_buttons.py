"""Point the buttons and the Install page at the repository, if it has an address."""

import re
import subprocess

from sphinx.errors import ConfigError

GITHUB = re.compile(
    r"(?:\w+://)?(?:[^@/]+@)?github\.com[:/]([\w.-]+/[\w.-]+?)(?:\.git)?/?"
)


def git(folder, *arguments):
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, capture_output=True, text=True
        )
    except FileNotFoundError:
        return ""
    return done.stdout.strip()


def add_buttons(app, config):
    setting = config.werm_repository_url
    match = GITHUB.fullmatch(setting or git(app.srcdir, "remote", "get-url", "origin"))
    if setting and not match:
        raise ConfigError(f"werm_repository_url is not a GitHub address: {setting}")
    config.html_theme_options.update(
        # Rebuilt from its parts, so that a token in the remote is never published.
        repository_url=f"https://github.com/{match[1]}" if match else "",
        repository_branch="main",
        use_repository_button=bool(match),
        use_source_button=bool(match),
        launch_buttons=(
            {
                "binderhub_url": "https://mybinder.org",
                "notebook_interface": "jupyterlab",
            }
            if match
            else {}
        ),
    )


def add_clone_command(app, docname, source):
    if address := app.config.html_theme_options["repository_url"]:
        folder = address.rpartition("/")[2]
        command = f"```sh\ngit clone {address}\ncd {folder}\n```"
        source[0] = source[0].replace("<!-- clone command -->", command)


def drop_source_button(app, pagename, templatename, context, doctree):
    """A generated API page has no file in the repository."""
    if "/generated/" in pagename:
        context["page_source_suffix"] = ""


def setup(app):
    app.add_config_value("werm_repository_url", "", "html")
    app.connect("config-inited", add_buttons)
    app.connect("source-read", add_clone_command)
    app.connect("html-page-context", drop_source_button, priority=400)
    return {"parallel_read_safe": True}
