"""Large results leave by a request of their own, which streams."""

import mimetypes
from urllib.parse import quote

import flask
from pydantic import ValidationError

from gadgets.pages import site
from gadgets.screen.screen import Screen, file_stem
from gadgets.screen.tab import Tab
from gadgets.server import identity
from gadgets.workspace.workspace import Workspaces
from models.errors import ThetalabError


def send(workspaces: Workspaces, name: str) -> flask.Response:
    if name not in site.FILES:
        flask.abort(404)
    try:
        tab = Tab.model_validate_json(flask.request.args.get("tab", "{}"))
        download = site.FILES[name](Screen(workspaces.open(identity.workspace_key()), tab))
    except ValidationError:
        flask.abort(400)
    except ThetalabError as error:
        return flask.Response(str(error), 409, mimetype="text/plain")
    file_name = f"{file_stem(download.name)}.{download.extension}"
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(file_name)}", "Cache-Control": "no-store"}
    return flask.Response(
        download.content, headers=headers, mimetype=mimetypes.guess_type(file_name)[0] or "application/octet-stream"
    )
