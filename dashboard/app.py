"""The server: Streamlit's routes behind the gate. `streamlit run` and `roadlens serve` both start here."""

import sys
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from threading import Thread

import streamlit as st
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware

from core.base import DASHBOARD
from dashboard.gate import Gate, bracketed

# Otherwise an upload of over a megabyte passes through a temporary file. Zero means never.
MultiPartParser.spool_max_size = 0


@asynccontextmanager
async def welcome(_: st.App) -> AsyncIterator[None]:
    """Say where the server is, and open a browser on it."""
    address = f"http://{bracketed(st.get_option('server.address'))}:{st.get_option('server.port')}"
    print(f"Roadlens is running at {address}. Press Ctrl+C to stop it.", file=sys.stderr)
    if not st.get_option("server.headless"):
        Thread(target=webbrowser.open, args=[address], daemon=True).start()
    yield


app = st.App(DASHBOARD / "navigation.py", middleware=[Middleware(Gate)], lifespan=welcome)
