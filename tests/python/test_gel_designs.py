"""The gel comparison's linear model, against limma."""

import io
import subprocess

import numpy as np
import pytest

import biokern

LIMMA = """
suppressMessages(library(limma))
sheet <- read.csv("sheet.csv", colClasses = "factor")
design <- model.matrix(as.formula(commandArgs(TRUE)[1]), sheet)
fit <- eBayes(lmFit(as.matrix(read.table("logs.txt")), design))
groups <- grep("^group", colnames(design))
top <- topTable(fit, coef = groups, number = Inf, sort.by = "none")
write.table(format(cbind(fit$coefficients[, groups[1]], top$P.Value, top$adj.P.Val), digits = 15),
            quote = FALSE, row.names = FALSE, col.names = FALSE)
"""


@pytest.fixture(scope="module")
def images():
    return [
        sample.image for sample in biokern.simulate.gel_study(replicates=4, size=256, spots=90, spot_sigma=2.5).samples
    ]


@pytest.mark.parametrize(
    ("formula", "groups", "subjects", "batches"),
    [
        ("~group", "aaaabbbb", " " * 8, " " * 8),
        ("~subject+group", "aaaabbbb", "pqrspqrs", " " * 8),
        ("~batch+group", "aaaaabbb", " " * 8, "11122122"),
        ("~subject+batch+group", "aaaabbbb", "pqrspqrs", "12112212"),
        ("~batch+group", "aaabbbcc", " " * 8, "12112212"),
    ],
    ids=["plain", "paired", "batches", "both", "three groups"],
)
def test_changes_p_and_q_equal_limmas(images, tmp_path, formula, groups, subjects, batches):
    rows = list(zip(groups, subjects, batches, strict=True))
    samples = [
        biokern.gel.Sample(image, group, subject=subject.strip(), batch=batch.strip())
        for image, (group, subject, batch) in zip(images, rows, strict=True)
    ]
    result = biokern.gel.compare(samples)
    tested = result.differential["matched"] == 1
    logs = np.log2(np.column_stack(list(result.volumes.values())[3:]))[tested]
    np.savetxt(tmp_path / "logs.txt", logs - np.median(logs - logs.mean(1, keepdims=True), axis=0))
    (tmp_path / "sheet.csv").write_text("\n".join(["group,subject,batch", *map(",".join, rows), ""]))
    (tmp_path / "fit.R").write_text(LIMMA)
    expected = np.loadtxt(io.StringIO(subprocess.check_output(["Rscript", "fit.R", formula], cwd=tmp_path, text=True)))
    assert len(expected) > 70
    for name, values in zip(("log2_fold_change", "p", "q"), expected.T, strict=True):
        np.testing.assert_allclose(result.differential[name][tested], values, rtol=1e-6, err_msg=name)
