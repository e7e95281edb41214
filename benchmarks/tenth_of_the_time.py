"""Does the default detector reach, in a tenth of the time, what YOLO26n reaches from scratch on each lookout fold?

python benchmarks/tenth_of_the_time.py DATA/lookout WORK --peers peers/bin/python
"""

from beside_yolo import parse_options, train_and_score
from lookout import CAMERA_FOLDS, prepare

options = parse_options(__doc__, minutes=10)
for fold in CAMERA_FOLDS:
    print(fold, flush=True)
    prepare(options.source, fold, dataset := options.work / fold / "data")
    train_and_score(dataset, options, share=0.1)
