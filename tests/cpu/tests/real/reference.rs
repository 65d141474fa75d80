//! The textbook's answers. A matrix is its rows, one after another.

pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The product of `a` and the transpose of `b`, whose rows both have `depth` elements.
pub fn times_transposed(a: &[f64], b: &[f64], depth: usize) -> Vec<f64> {
    let mut product = Vec::new();
    for row in a.chunks(depth) {
        product.extend(b.chunks(depth).map(|column| dot(row, column)));
    }
    product
}

pub fn transposed<T: Copy>(matrix: &[T], width: usize) -> Vec<T> {
    let columns = (0..width).flat_map(|column| matrix[column..].iter().step_by(width));
    columns.copied().collect()
}

/// The same elements with the axes of `shape` in another `order`, as NumPy's `transpose` gives them.
pub fn permuted<T: Copy>(elements: &[T], shape: &[usize], order: &[usize]) -> Vec<T> {
    assert_eq!(elements.len(), shape.iter().product::<usize>());
    let mut positions = vec![0];
    for &axis in order {
        let stride: usize = shape[axis + 1..].iter().product();
        let along_axis = |start| (0..shape[axis]).map(move |step| start + step * stride);
        positions = positions.into_iter().flat_map(along_axis).collect();
    }
    positions.into_iter().map(|at| elements[at]).collect()
}

pub fn largest_size(values: &[f64]) -> f64 {
    values.iter().map(|value| value.abs()).fold(0.0, f64::max)
}

/// The softmax of each row.
pub fn softmax(matrix: &[f64], width: usize) -> Vec<f64> {
    let mut shares = Vec::new();
    for row in matrix.chunks(width) {
        let total: f64 = row.iter().map(|value| value.exp()).sum();
        shares.extend(row.iter().map(|value| value.exp() / total));
    }
    shares
}

/// What layer norms add to the variance.
pub const EPSILON: f32 = 1e-5;

/// The layer norm of each row.
pub fn layer_norm(matrix: &[f64], weights: &[f64], biases: &[f64]) -> Vec<f64> {
    let width = weights.len();
    let mut normalized = Vec::new();
    for row in matrix.chunks(width) {
        let mean = row.iter().sum::<f64>() / width as f64;
        let variance = row.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / width as f64;
        let deviation = (variance + f64::from(EPSILON)).sqrt();
        for at in 0..width {
            normalized.push((row[at] - mean) / deviation * weights[at] + biases[at]);
        }
    }
    normalized
}

/// Scaled dot-product attention for one head, in which each query sees all keys.
pub fn attention(queries: &[f64], keys: &[f64], values: &[f64], head_size: usize) -> Vec<f64> {
    let key_count = keys.len() / head_size;
    let mut scores = times_transposed(queries, keys, head_size);
    for score in &mut scores {
        *score /= (head_size as f64).sqrt();
    }
    let shares = softmax(&scores, key_count);
    times_transposed(&shares, &transposed(values, head_size), key_count)
}

/// Attention in which a query sees only the keys up to its own position.
pub fn causal_attention(
    queries: &[f64],
    keys: &[f64],
    values: &[f64],
    head_size: usize,
) -> Vec<f64> {
    let mut results = Vec::new();
    for (position, query) in queries.chunks(head_size).enumerate() {
        let seen = (position + 1) * head_size;
        results.extend(attention(query, &keys[..seen], &values[..seen], head_size));
    }
    results
}
