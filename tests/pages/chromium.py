"""Drives headless Chromium through its DevTools protocol, over a pair of pipes."""

import base64
import itertools
import json
import os
import subprocess
import time

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--disable-background-networking",
    "--disable-component-update",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1300,900",
    "--remote-debugging-pipe",
]
A4_INCHES = {"paperWidth": 8.27, "paperHeight": 11.69}
CONTROL_KEY = 2


class Chromium:
    """One tab of a browser that keeps its files in `folder`."""

    def __init__(self, folder):
        self.downloads = folder / "downloads"
        self.downloads.mkdir()
        flags = [*FLAGS, f"--user-data-dir={folder}/profile"]
        if os.geteuid() == 0:
            flags.append("--no-sandbox")
        # It reads commands from descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.ids = itertools.count(1)
        self.unread = b""
        self.events = []
        self.session = {}
        self.send("Browser.setDownloadBehavior", behavior="allow", eventsEnabled=True,
                  downloadPath=str(self.downloads))
        tab = self.send("Target.createTarget", url="about:blank")
        self.session = self.send("Target.attachToTarget", flatten=True, **tab)
        self.send("Page.enable")
        self.send("Runtime.enable")

    def close(self):
        self.session = {}
        self.send("Browser.close")
        self.process.communicate()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has ended"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        assert message.get("method") != "Runtime.exceptionThrown", message
        if "method" in message:
            self.events.append(message)
        return message

    def send(self, method, **params):
        command = {"id": next(self.ids), "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != command["id"]:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def wait_for(self, method, **wanted):
        while True:
            for event in self.events:
                if event["method"] == method and wanted.items() <= event["params"].items():
                    return event["params"]
            self.receive()

    def open(self, page):
        self.events.clear()
        self.send("Page.navigate", url=page.as_uri())
        self.wait_for("Page.loadEventFired")

    def evaluate(self, script):
        answer = self.send("Runtime.evaluate", expression=f"{{ {script} }}", returnByValue=True,
                           awaitPromise=True, userGesture=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def each(self, selector, expression="node.textContent"):
        """Returns the expression's value for each `node` that matches."""
        nodes = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.evaluate(f"{nodes}.map((node) => {expression})")

    def click(self, within, text):
        """Clicks the first button there that begins with the text."""
        self.evaluate(
            f"[...document.querySelectorAll({json.dumps(within + ' button')})]"
            f".find((button) => button.textContent.startsWith({json.dumps(text)})).click()"
        )

    def choose(self, section, label, option):
        self.evaluate(f"""
            const list = [...document.querySelectorAll('{section} label')]
              .find((each) => each.textContent.startsWith({json.dumps(label)})).control;
            list.value = {json.dumps(option)};
            list.dispatchEvent(new Event('change'));""")

    def save(self, within, button):
        """Clicks a button, and returns the name and the bytes of the file that it saves."""
        self.events.clear()
        self.click(f"{within} .save", button)
        name = self.wait_for("Browser.downloadWillBegin")["suggestedFilename"]
        self.wait_for("Browser.downloadProgress", state="completed")
        content = (self.downloads / name).read_bytes()
        (self.downloads / name).unlink()
        # Chromium drops downloads that come faster than ten a second.
        time.sleep(0.11)
        return name, content

    def press(self, command):
        self.send("Input.dispatchKeyEvent", type="keyDown", modifiers=CONTROL_KEY,
                  commands=[command])

    def paste(self):
        """Returns the clipboard's text and its HTML."""
        self.evaluate("""
            const area = document.body.appendChild(document.createElement('textarea'));
            area.onpaste = ({ clipboardData: data }) => {
              window.pasted = [data.getData('text/plain'), data.getData('text/html')];
              area.remove();
            };
            area.focus();""")
        self.press("paste")
        return self.evaluate("window.pasted")

    def print_on_a4(self, file):
        file.write_bytes(base64.b64decode(self.send("Page.printToPDF", **A4_INCHES)["data"]))
