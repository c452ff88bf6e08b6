"""The peers of `place`, on TF-IDF of the title and 700 characters. Omikuji needs `pip install omikuji`."""

import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from sortal.placing.items import Item

_TOP = 5


class Peer:
    """Ranks the corpus's categories for each item."""

    def __init__(self, corpus: list[Item]) -> None:
        filed = [entity for entity in corpus if entity["categories"]]
        self.vectorizer = TfidfVectorizer(sublinear_tf=True, min_df=2 if len(filed) > 10_000 else 1)
        self.labels = MultiLabelBinarizer(sparse_output=True)
        self.train(
            self.vectorizer.fit_transform(_texts(filed)), self.labels.fit_transform(one["categories"] for one in filed)
        )

    def place(self, items: list[Item]) -> list[list[str]]:
        return [self.labels.classes_[best].tolist() for best in self.best(self.vectorizer.transform(_texts(items)))]


class Omikuji(Peer):
    """With its default settings."""

    def train(self, vectors, labels) -> None:
        import omikuji

        with tempfile.TemporaryDirectory() as folder:
            lines = [f"{vectors.shape[0]} {vectors.shape[1]} {labels.shape[1]}"]
            for features, of_entity in zip(_rows(vectors), _rows(labels)):
                numbers = ",".join(str(number) for number, _ in of_entity)
                lines.append(" ".join([numbers, *(f"{number}:{value:.5f}" for number, value in sorted(features))]))
            (file := Path(folder, "corpus.txt")).write_text("\n".join(lines) + "\n")
            self.model = omikuji.Model.train_on_data(str(file), n_threads=1)
        self.model.init_prediction_thread_pool(1)

    def best(self, vectors):
        return ([label for label, _ in self.model.predict(features, top_k=_TOP)] for features in _rows(vectors))


class DenseOmikuji(Omikuji):
    """With its weights made dense after training, which trades memory for speed."""

    def train(self, vectors, labels) -> None:
        super().train(vectors, labels)
        self.model.densify_weights(0.05)


class LinearSvm(Peer):
    """One for each category."""

    def train(self, vectors, labels) -> None:
        models = [LinearSVC().fit(vectors, column) for column in labels.T.toarray()]
        self.weights = np.vstack([model.coef_ for model in models]).T
        self.biases = np.concatenate([model.intercept_ for model in models])

    def best(self, vectors):
        return np.argsort(-(vectors @ self.weights + self.biases), axis=1)[:, :_TOP]


def _texts(items: list[Item]) -> list[str]:
    return [f"{item['title']} {item['text'][:700]}" for item in items]


def _rows(matrix):
    numbers, values = matrix.indices.tolist(), matrix.data.tolist()
    return (list(zip(numbers[start:end], values[start:end])) for start, end in pairwise(matrix.indptr))
