import subprocess
import sys

FILES_FROM_THE_FINDER = """
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtTest import QTest
from bssgui.gui.app import Application

application = Application()
def send(*names):
    for name in names:
        application.sendEvent(application, QFileOpenEvent(name))
    QTest.qWait(400)

send("mic10.wav", "mic2.wav")
application.open_files_with(lambda paths: print(*paths))
send()
send("talk.bssgui")
"""


def test_files_that_macos_sends_together_open_together_even_before_there_is_a_window():
    done = subprocess.run([sys.executable, "-c", FILES_FROM_THE_FINDER], capture_output=True, text=True, check=True)
    assert done.stdout.splitlines() == ["mic2.wav mic10.wav", "talk.bssgui"]
