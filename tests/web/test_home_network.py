"""Phones on a home network, where plain HTTP is no secure context and loopback is of no use to them.

The server and the browser run in a network namespace of their own, which has no way out.
"""

import io
import shlex
import shutil
import subprocess

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from tests.server import Server
from tests.web.browser import LEAN, PATIENCE_MS
from tests.web.fight import DESKTOP, PHONE, button
from tests.web.group import title

ADDRESS = "192.168.77.20"


@pytest.fixture(scope="module")
def enter():
    """Put this before a command to run it in the network."""
    for program in ("unshare", "nsenter", "ip", "chromium"):
        if not shutil.which(program):
            pytest.skip(f"{program} is not installed")
    # The namespace lasts for as long as `cat` reads.
    script = f"ip link set lo up && ip address add {ADDRESS}/24 dev lo && echo ready && exec cat"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(["unshare", "-Urn", "sh", "-c", script], **pipes) as holder:
        if not holder.stdout.readline():
            pytest.skip("This machine allows no user namespace")
        yield ("nsenter", "--target", str(holder.pid), "--user", "--net", "--preserve-credentials")


@pytest.fixture(scope="module")
def browser(driver, enter, tmp_path_factory):
    """Playwright drives it through pipes, which reach into the namespace."""
    program = tmp_path_factory.mktemp("browser") / "chromium"
    program.write_text(f'#!/bin/sh\nexec {shlex.join(enter)} chromium "$@"\n')
    program.chmod(0o700)
    expect.set_options(timeout=PATIENCE_MS)
    with driver.chromium.launch(executable_path=program, args=[*LEAN, "--no-proxy-server"]) as launched:
        yield launched


@pytest.mark.slow
def test_a_phone_joins_by_the_code_that_it_reads_off_the_tv(enter, tmp_path, open_page):
    with Server(tmp_path, "--host", "0.0.0.0", enter=enter) as server:
        master = open_page(server.announced["Open"], **DESKTOP)
        button(master, "New campaign").click()
        master.get_by_label("Begin with a sample party").check()
        button(master, "Create the campaign").click()
        button(master, "Invite").click()
        button(master, "TV or stream").click()
        button(master, "Make a link").click()
        tv = open_page(
            master.get_by_label("Link for Spectator").input_value(), **DESKTOP, color_scheme="dark"
        )
        master.keyboard.press("Escape")
        button(master, "Show a code").click()

        expect(tv.locator(".qr")).to_be_visible()
        (code,) = zxingcpp.read_barcodes(Image.open(io.BytesIO(tv.screenshot())))
        assert code.text.startswith(f"http://{ADDRESS}:")
        phone = open_page(code.text, **PHONE)
        assert phone.evaluate("isSecureContext") is False
        phone.get_by_label("Your name").fill("Dee")
        button(phone, "Pim").tap()
        button(phone, "Ask to join").tap()
        expect(phone.get_by_role("status")).to_contain_text("Waiting for the game master")
        expect(phone.get_by_text("Brannoc")).to_have_count(0)

        button(master.get_by_role("dialog"), "Let Dee in").click()
        button(master, "End the code").click()
        expect(tv.locator(".qr")).to_have_count(0)
        button(master, "Start Ambush at the ford").click()
        button(master, "Start the fight").click()
        expect(title(phone)).to_contain_text("Ambush at the ford")
        expect(phone.locator(".combatants .member", has=phone.locator(".you"))).to_contain_text("Pim")

        phone.goto(code.text)
        expect(phone.get_by_role("alert")).to_contain_text("no longer lets anyone in")
        phone.get_by_role("link", name="Go on as Dee").tap()
        expect(title(phone)).to_contain_text("Ambush at the ford")
