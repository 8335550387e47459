"""`boosted_trees.py lightgbm|catboost FOLDER SEED`, on that folder's train.csv and test.csv."""

import json
import sys
from pathlib import Path

import pandas as pd
from sklearn.metrics import r2_score, roc_auc_score

library, folder, seed = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
table = pd.concat({name: pd.read_csv(folder / f"{name}.csv") for name in ("train", "test")})
target = table.pop("target")
categories = list(table.select_dtypes(exclude="number"))
has_classes = target.dtype.kind not in "if"

if library == "lightgbm":
    from lightgbm import LGBMClassifier, LGBMRegressor

    table = table.astype(dict.fromkeys(categories, "category"))
    model = (LGBMClassifier if has_classes else LGBMRegressor)(random_state=seed, verbose=-1)
else:
    from catboost import CatBoostClassifier, CatBoostRegressor

    table = table.fillna(dict.fromkeys(categories, ""))
    model = (CatBoostClassifier if has_classes else CatBoostRegressor)(
        cat_features=categories, random_seed=seed, verbose=0, allow_writing_files=False
    )

model.fit(table.loc["train"], target["train"])
if has_classes:
    metrics = {
        "test_auc": roc_auc_score(target["test"], model.predict_proba(table.loc["test"])[:, 1])
    }
else:
    metrics = {"test_r2": r2_score(target["test"], model.predict(table.loc["test"]))}
print(json.dumps({"metrics": metrics}))
