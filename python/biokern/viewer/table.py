"""A result's table on the screen."""

import math
from typing import Any

import numpy as np
from qtpy.QtCore import QAbstractTableModel, QModelIndex, Qt

from biokern._types import Table

_TOP = QModelIndex()


class TableModel(QAbstractTableModel):
    """`order` lists the table's rows as they are shown."""

    def __init__(self) -> None:
        super().__init__()
        self._table: Table = {}
        self._sorting = (0, Qt.SortOrder.AscendingOrder)
        self.order: list[int] = []

    def show(self, table: Table) -> None:
        self.beginResetModel()
        self._table, self.order = table, []
        column, direction = self._sorting
        if 0 <= column < len(table):
            self.order = np.argsort(list(table.values())[column], kind="stable").tolist()
            if direction == Qt.SortOrder.DescendingOrder:
                self.order.reverse()
        self.endResetModel()

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        self._sorting = (column, order)
        self.show(self._table)

    def rowCount(self, parent: Any = _TOP) -> int:
        return len(self.order)

    def columnCount(self, parent: Any = _TOP) -> int:
        return len(self._table)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        is_heading = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return list(self._table)[section] if is_heading else None

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> Any:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        value = list(self._table.values())[index.column()][self.order[index.row()]]
        return "" if math.isnan(value) else f"{value:.0f}" if abs(value) >= 1e4 else f"{value:.4g}"
