"""Small operations on sparse matrices, all in rows (CSR) of float32."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array as Matrix
from scipy.sparse import csr_matrix, identity
from sparse_dot_topn import sp_matmul_topn


def matrix_of(rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]) -> Matrix:
    """Make a matrix from entries that are in the order of their rows."""
    starts = np.searchsorted(rows, np.arange(shape[0] + 1)).astype(np.int32)
    return Matrix((values.astype(np.float32, copy=False), columns.astype(np.int32, copy=False), starts), shape)


def indicator(columns_by_row: Sequence[Sequence[int]], width: int) -> Matrix:
    """Make a matrix with a 1 in these columns of each row."""
    rows = np.repeat(np.arange(len(columns_by_row)), list(map(len, columns_by_row)))
    columns = np.fromiter(chain.from_iterable(columns_by_row), np.int32, len(rows))
    return matrix_of(rows, columns, np.ones(len(rows)), (len(columns_by_row), width))


def row_numbers(matrix: Matrix) -> np.ndarray:
    """Give each entry's row."""
    return np.repeat(np.arange(matrix.shape[0], dtype=np.int32), np.diff(matrix.indptr))


def with_values(matrix: Matrix, values: np.ndarray) -> Matrix:
    return Matrix((values.astype(np.float32, copy=False), matrix.indices.copy(), matrix.indptr), matrix.shape)


def as_ones(matrix: Matrix) -> Matrix:
    return with_values(matrix, np.ones(matrix.nnz, np.float32))


def only(matrix: Matrix, is_kept: np.ndarray) -> Matrix:
    """Keep some of the entries."""
    return matrix_of(row_numbers(matrix)[is_kept], matrix.indices[is_kept], matrix.data[is_kept], matrix.shape)


def unit_rows(matrix: Matrix) -> Matrix:
    """Scale each row to a length of 1."""
    rows = row_numbers(matrix)
    return with_values(matrix, matrix.data / np.sqrt(np.bincount(rows, matrix.data**2) + 1e-12)[rows])


def entries(matrix: Matrix, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Look up the value at each pair of a row and a column. It sorts the matrix's rows, in place."""
    if not (matrix.nnz and len(rows)):
        return np.zeros(len(rows), np.float32)
    matrix.sort_indices()
    return matrix[rows, columns]


def best_of_product(left: Matrix, right: Matrix, count: int) -> Matrix:
    """Multiply, and keep each row's largest positive entries, the largest first."""
    if not (left.nnz and right.nnz):
        return Matrix((left.shape[0], right.shape[1]), dtype=np.float32)
    return Matrix(sp_matmul_topn(csr_matrix(left), csr_matrix(right), count, threshold=0.0, sort=True))


def best_of_rows(matrix: Matrix, count: int) -> Matrix:
    return best_of_product(matrix, identity(matrix.shape[1], np.float32, "csr"), count)


def spans(starts: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List the entries of some rows, given where every row starts: the place in `chosen`, and the entry's number."""
    lengths = starts[chosen + 1] - starts[chosen]
    owners = np.repeat(np.arange(len(chosen), dtype=np.int32), lengths)
    return owners, np.arange(len(owners)) + np.repeat(starts[chosen] - lengths.cumsum() + lengths, lengths)


def ranks(rows: np.ndarray) -> np.ndarray:
    """Number the entries of each row from 0, given their sorted rows."""
    return np.arange(len(rows)) - np.searchsorted(rows, rows)


def places_in(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Find values in a sorted array. One that is missing gets the place after the end, where tables keep a blank."""
    if len(ordered) <= len(values):  # then a hash table pays for itself
        return pc.index_in(values, pa.array(ordered)).fill_null(len(ordered)).to_numpy()
    places = np.searchsorted(ordered, values)
    return np.where(ordered.take(places, mode="clip") == values, places, len(ordered))
