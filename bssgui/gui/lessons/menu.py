"""Puts the lessons into the window."""

from functools import partial

from bssgui.gui.lessons.banner import Banner
from bssgui.gui.lessons.guide import Guide
from bssgui.gui.lessons.lesson import lessons
from bssgui.gui.look.icons import set_icon
from bssgui.gui.window import MainWindow


def install(window: MainWindow) -> None:
    guide, add = Guide(window.workspace, window.panels), window.commands.add
    menu = window.commands.submenu("learn", "Lessons")
    for number, (name, lesson) in enumerate(lessons().items(), 1):
        add(f"lesson {name}", "Lessons", f"{number}. {lesson.title}", lesson.summary, partial(guide.begin, lesson))
    menu.addSeparator()
    for key, text, tip, run, shortcut, needs in (
        ("next", "Next step", "Go on with the lesson", partial(guide.move, 1), "PgDown", lambda: guide.step),
        ("back", "Previous step", "Go back a step", partial(guide.move, -1), "PgUp", lambda: guide.has_step(-1)),
        (
            "leave",
            "Leave the lesson",
            "End the lesson, and keep its room open",
            guide.leave,
            "Shift+F1",
            lambda: guide.step,
        ),
    ):
        menu.addAction(add(f"lesson {key}", "learn", text, tip, run, shortcut=shortcut, needs=needs, listed=False))
    window.welcome.add_button(
        add(
            "lessons",
            "learn",
            "Lessons",
            "Short guided demonstrations",
            partial(window.commands.pop_up, "Lessons"),
            shortcut="F1",
            listed=False,
        )
    )
    set_icon(window.commands.actions["lesson leave"], "close")
    guide.changed.connect(window.commands.refresh)
    window.add_banner(Banner(window.workspace, window.commands, guide))
