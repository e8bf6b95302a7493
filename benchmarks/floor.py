"""The floor: the least that a Dash app can do, served as thetalab is."""

import logging
import socket
import sys
from typing import Any

import waitress
from dash import Dash, Input, Output, dcc, html

app = Dash(__name__, include_assets_files=False)
app.layout = html.Div([dcc.Slider(0, 2, 0.01, value=1, marks=None, id="slider"), dcc.Graph(id="chart")])
server = app.server


@app.callback(Output("chart", "figure"), Input("slider", "value"))
def draw(value: float) -> dict[str, Any]:
    return {"data": [{"type": "bar", "x": ["a", "b", "c"], "y": [value, 1, 2]}]}


if __name__ == "__main__":
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/", file=sys.stderr, flush=True)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    waitress.serve(app.server, sockets=[listener], threads=8, _quiet=True)
