import pytest

from bssgui.gui.tools.repair import Repair
from bssgui.project.matching import same_talkers


@pytest.mark.parametrize("name", ["Ann", ""])
def test_give_to_stays_with_its_talker_when_a_run_swaps_the_lanes(user, workspace, separated, name):
    project, target = workspace.project, separated.findChild(Repair).target
    first = project.current
    project.rename(0, name)
    user.press("E")
    assert target.value == 0
    for seed in range(1, 12):
        user.separate(method="cacgmm", seed=seed)
        assert target.value == same_talkers(first.result, project.result)[0]
        if target.value:
            break
    assert target.value == 1 and target.currentText() == (name or "Source 2")
    workspace.show_run(first)
    assert target.value == 0
