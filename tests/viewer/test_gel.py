import csv

import numpy as np
import pytest

import biokern


@pytest.fixture(scope="module")
def gel(program):
    return program("simulate", "gel", "--size", 400, "--spots", 45) / "gel.tif"


def shown_column(panel, name):
    """As the table on the screen has it."""
    model = panel.table.model()
    column = list(panel.result.spots).index(name)
    return [float(model.index(row, column).data()) for row in range(model.rowCount())]


def centres(panel):
    return np.column_stack([shown_column(panel, "y"), shown_column(panel, "x")])


def near(panel, point, radius):
    return int(np.sum(np.linalg.norm(centres(panel) - point, axis=1) < radius))


def empty_place(panel):
    from scipy.ndimage import distance_transform_edt

    room = distance_transform_edt(np.pad(panel.outlines.data == 0, 1))[1:-1, 1:-1]
    return np.unravel_index(room.argmax(), room.shape)


def test_each_edit_changes_outlines_and_table_and_replays(user, program, gel, tmp_path):
    panel = user.open(gel)
    found = centres(panel)
    count = len(found)
    gaps = np.sort(np.linalg.norm(found[:, None] - found, axis=2), axis=1)[:, 1]
    lone = [found[i] for i in np.argsort(shown_column(panel, "volume"))[::-1] if gaps[i] > 25]
    halves = [lone[1] + (0, -4), lone[1] + (0, 4)]

    def expect(spots):
        assert user.facts["Spots"] == str(spots), user.message
        assert len(centres(panel)) == panel.outlines.data.max() == spots

    user.press("Delete")
    user.click(lone[0] + (2, 1))
    expect(count - 1)
    assert near(panel, lone[0], 5) == 0
    user.press("Add")
    user.click(lone[0])
    expect(count)
    assert near(panel, lone[0], 2) == 1
    user.press("Split")
    for half in halves:
        user.click(half)
    expect(count + 1)
    assert near(panel, lone[1], 10) == 2
    user.screenshot("gel")
    user.press("Merge")
    for half in halves:
        user.click(half)
    expect(count)
    assert near(panel, lone[1], 10) == 1
    user.press("Undo")
    expect(count + 1)

    user.set_option("threshold", "6")
    labels, volumes, marks = panel.outlines.data.copy(), shown_column(panel, "volume"), panel.marks
    again = program(*user.save(tmp_path / "saved"))
    for folder in tmp_path / "saved", again:
        assert np.array_equal(biokern.read(folder / "labels.tif"), labels)
        with (folder / "spots.csv").open() as table:
            assert [float(row["volume"]) for row in csv.DictReader(table)] == pytest.approx(volumes, rel=1e-3)
        reopened = user.open(folder)
        assert [(kind, tuple(points)) for kind, points in reopened.marks] == list(marks)
        assert np.array_equal(reopened.outlines.data, labels)


def test_spots_and_rows_find_each_other_in_a_sorted_table(user, gel):
    panel = user.open(gel)
    header = panel.table.horizontalHeader()
    middle = header.rect().center()
    middle.setX(header.sectionViewportPosition(1) + header.sectionSize(1) // 2)
    user.gesture(header.viewport().mapToGlobal(middle))
    assert shown_column(panel, "x") == sorted(shown_column(panel, "x"))

    user.click(centres(panel)[20])
    assert [index.row() for index in panel.table.selectionModel().selectedRows()] == [20]
    panel.table.scrollToTop()
    cell = panel.table.visualRect(panel.model.index(2, 0)).center()
    user.gesture(panel.table.viewport().mapToGlobal(cell))
    assert panel.markers.data[0] == pytest.approx(centres(panel)[2], abs=0.06)


def test_an_edit_beside_every_spot_is_refused(user, gel):
    panel = user.open(gel)
    y, x = empty_place(panel)
    for tool, clicks in [("Delete", [(y, x)]), ("Split", [(y, x - 3), (y, x + 3)])]:
        user.press(tool)
        panel.message.say("")
        for click in clicks:
            user.click(click)
        assert user.message.startswith("Not applied")
        assert panel.marks == ()
        assert panel.model.rowCount() > 0
