import json

import numpy as np
import pytest

from bssgui.engine.geometry import DEVICES, Geometry, circle, line
from bssgui.engine.geometry_file import UnitNeededError, read_geometry
from bssgui.errors import InputError

MICS_M = [[-0.045, 0, 0.01], [-0.015, 0.025, 0.01], [0.015, 0.03, 0.01], [0.045, 0, 0.02]]


def read(tmp_path, text, name="mics.csv", unit=None):
    (tmp_path / name).write_bytes(text.encode())
    return read_geometry(tmp_path / name, 4, unit)


@pytest.mark.parametrize(
    "text",
    [
        "x (cm),y (cm),z (cm)\n-4.5,0,1\n-1.5,2.5,1\n1.5,3,1\n4.5,0,2\n",
        "\ufeffArray, 3 cm apart;;\r\n;;\r\nX [MM];Y [MM];Z [MM]\r\n-45;0;10\r\n-15;25;10\r\n\r\n15;30;10\r\n45;0;20",
        "Positions of the microphones in the living room array, measured from the middle of the table in cm\n"
        "x,y,z\n-4.5,0,1\n-1.5,2.5,1\n1.5,3,1\n4.5,0,2\n",
        "Name;x_cm;y_cm;z_cm\nleft;-4,5;0;1\nb;-1,5;2,5;1\nc;1,5;3;1\nright;4,5;0;2\n",
        'x_cm,y_cm,z_cm\n"-4,5",0,1\n"-1,5","2,5",1\n"1,5",3,1\n"4,5",0,2\n',
        "z (cm)\tMic\ty (cm)\tx (cm)\n2\t4\t0\t4.5\n1\t1\t0\t−4.5\n1\t3\t3\t1.5\n1\t2\t2.5\t-1.5\n",
        "# positions in metres\n-4.5e-02 0 0.01\n-.015  0.025 0.01\n# the other side\n0.015 0.03 0.01\n0.045 0 0.02\n",
        "unit: cm\nmic x y z\n1 -4,5 0 1\n2 -1,5 2,5 1\n3 1,5 3 1\n4 4,5 0 2\n",
        "Mic 1, -45 mm, 0 mm, 1 cm\nMic 2, -15mm, 25mm, 1cm\nMic 3, 15mm, 3cm, 1cm\nMic 4, 45mm, 0m, 2cm\n",
        "# x y z in mm\n-45 0 10\n-15 25 10\n15 30 10\n45 0 20\n",
        "in mm\n-45,-15,15,45\n0,25,30,0\n10,10,10,20\n",
        "x (cm),y (cm),Height (cm)\n-4.5,0,1\n-1.5,2.5,1\n1.5,3,1\n4.5,0,2\n",
        "x_cm,y_cm,z_cm,gain\n-4.5,0,1,3\n-1.5,2.5,1,3\n1.5,3,1,3\n4.5,0,2,3\n",
        "axis,a,b,c,d\nz (mm),10,10,10,20\ny (mm),0,25,30,0\nx (mm),-45,-15,15,45\n",
        json.dumps({"mics_m": MICS_M}),
        json.dumps({"Mics_cm": (np.array(MICS_M).T * 100).tolist()}),
    ],
)
def test_files_as_people_save_them_give_the_same_positions(tmp_path, text):
    assert np.array(read(tmp_path, text).mics_m) == pytest.approx(np.array(MICS_M))


@pytest.mark.parametrize("title", ["", "x,y\n", "Spacing 4 cm\n", "Room M\n"])
def test_a_unit_is_never_guessed(tmp_path, title):
    text = title + "0,0\n4,0\n8,0\n12,0\n"
    with pytest.raises(UnitNeededError, match="does not name its unit"):
        read(tmp_path, text)
    assert read(tmp_path, text, unit="cm").mics_m[3] == (0.12, 0, 0)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no row"),
        ("in cm\n1,0,0,0\n2,5,0,0\n3,9,0,0\n4,12,0,0\n", "add a heading"),
        ("azimuth,elevation,radius (m)\n0,0,1\n90,0,1\n45,0,1\n20,0,1\n", "headed 'azimuth, elevation, radius"),
        ("# angle radius\nunit: cm\n0 4\n90 4\n180 4\n270 4\n", "headed 'angle, radius'"),
        ("in cm\nangle,0,90,180,270\nradius,4,4,4,4\n", "headed 'angle, radius'"),
        ("x (m),z (m)\n0,0\n1,0\n2,1\n3,0\n", "headed 'x"),
        ("name;x (m);z (m)\na;0;0\nb;1;0\nc;2;1\nd;3;0\n", "headed 'name, x"),
        ("x (m),y (m),hauteur\n0,0,1\n1,0,1\n2,1,1\n3,0,2\n", "z as the height"),
        ("x (m),y (height),z (m)\n0,0,1\n1,0,1\n2,1,1\n3,0,2\n", "z as the height"),
        ("x (m),y (m)\n0,0\n1,0\n", "2 positions, and the recording has 4"),
        ("x (m),y (m)\n0,0\n1,0\n2,n/a\n3,0\n", "line 4 has 'n/a'"),
        ("x (m),y (m)\n0,0\n0,1,0\n0,2,0\n0,3,0\n", "more cells than the heading"),
        ("in cm\n1,0,0\n2,5,0\n3,9,0\n4,12,0\n", "could be x or"),
        ("x (mm);y (mm)\n0;0\n1,200;0\n5;0\n9;0\n", "decimal or thousands"),
        ("mic,x (m),y (m)\n1,0,0\n2,1,0\n2,2,0\n4,3,0\n", "2 is listed twice"),
        ("x (m),y (m)\n0,0\n300,0\n600,0\n900,0\n", "check the unit"),
        pytest.param("x," + "1" * 200_000, "too long", id="one long line"),
        pytest.param("0,0\n" * 300_000, "too large", id="many lines"),
        ('{"mics": [[0, 0]]}', "mics_m"),
        ('{"mics_m": [[0, 0], [1, 0], [2, 0], [NaN, 0]]}', "finite"),
        ('{"mics_m": 3}', "two or three numbers"),
        ('{"mics_m": [', "not valid JSON"),
    ],
)
def test_a_file_that_is_wrong_or_ambiguous_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_json_keeps_true_directions_and_channels_that_are_no_microphones(tmp_path):
    geometry = Geometry.of([None, *MICS_M[1:]], [30, 120])
    assert read(tmp_path, json.dumps(geometry.to_json()), "mics.json") == geometry
    assert Geometry.from_json(geometry.to_json()) == geometry
    assert geometry.placed([0, 2, 3]) == [2, 3]


def test_presets():
    assert line(2, 0.1).mics_m == ((-0.05, 0, 0), (0.05, 0, 0))
    assert circle(4, 0.04).mics_m == ((0.04, 0, 0), (0, 0.04, 0), (-0.04, 0, 0), (0, -0.04, 0))
    respeaker = DEVICES[0]
    assert respeaker.geometry(6).placed(range(6)) == [1, 2, 3, 4]
    assert respeaker.geometry(4).mics_m[0] == (-0.032, 0, 0)
    assert respeaker.geometry(5) is None


def test_the_uma_16_is_seen_from_the_side_of_its_microphones():
    """From there they run clockwise from the near left."""
    mics_mm = DEVICES[-1].mics_mm
    assert [mics_mm[number - 1] for number in (1, 2, 8, 9, 15, 16)] == [
        (-21, -63), (-63, -63), (-63, 63), (63, 63), (63, -63), (21, -63),
    ]  # fmt: skip
    assert len(set(mics_mm)) == 16


def test_a_bad_cell_in_the_first_row_is_named(tmp_path):
    (tmp_path / "mics.tsv").write_text("x_mm\ty_mm\nn/a\t0\n0\t45\n-40\t0\n")
    with pytest.raises(InputError, match="line 2 has 'n/a'"):
        read_geometry(tmp_path / "mics.tsv", 3)
