//! Einstein summation, as matrix products of pairs of operands.

use std::{borrow::Borrow, cmp::Reverse, collections::BTreeMap};

use crate::{
    DType, Result, Tensor,
    error::invalid,
    layout::{Dims, Layout},
    operand::promote,
};

const OP: &str = "einsum";

/// The most operands. Choosing the order of their products takes a time that grows with its fourth power.
const MAX_OPERANDS: usize = 64;

/// A letter, or an axis of the `...` counted from its end.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Batch(Reverse<usize>),
    Letter(char),
}

/// An operand with a label for each axis. None is repeated, and none has size 1.
struct Term {
    tensor: Tensor,
    labels: Vec<Label>,
}

/// The labels of `text`, in which `...` stands for as many axes as `batch` makes of the number of letters.
fn labels(text: &str, batch: impl FnOnce(usize) -> usize) -> Result<Vec<Label>> {
    let letters = |part: &str| -> Result<Vec<_>> {
        let label = |letter: char| match letter.is_ascii_alphabetic() {
            true => Ok(Label::Letter(letter)),
            false => Err(invalid!(OP, "{letter:?} in {text:?} is not a letter, nor part of one `...`")),
        };
        part.chars().map(label).collect()
    };
    let Some((before, after)) = text.split_once("...") else { return letters(text) };
    let (before, after) = (letters(before)?, letters(after)?);
    let batch = (0..batch(before.len() + after.len())).rev().map(|axis| Label::Batch(Reverse(axis)));
    Ok(before.into_iter().chain(batch).chain(after).collect())
}

impl Term {
    /// Takes the diagonal where a label is repeated, and drops the axes of size 1, which broadcast.
    fn new(tensor: &Tensor, all: &[Label]) -> Self {
        let firsts =
            (0..all.len()).filter(|&axis| !all[..axis].contains(&all[axis]) && tensor.shape()[axis] != 1);
        let firsts: Dims = firsts.collect();
        let diagonal = |layout: &Layout| {
            let stride = |first: usize| {
                (0..all.len()).filter(|&axis| all[axis] == all[first]).map(|axis| layout.strides[axis]).sum()
            };
            Layout {
                strides: firsts.iter().map(|&first| stride(first)).collect(),
                ..layout.permuted(firsts.iter().copied())
            }
        };
        let tensor = if firsts.len() == all.len() { tensor.clone() } else { tensor.part(diagonal) };
        Self { tensor, labels: firsts.iter().map(|&axis| all[axis]).collect() }
    }

    fn axes(&self, labels: &[Label]) -> Dims {
        labels.iter().filter_map(|label| self.labels.iter().position(|own| own == label)).collect()
    }

    /// Sums over the labels that are not `needed`.
    fn summed(self, needed: impl Fn(&Label) -> bool) -> Result<Self> {
        let (labels, spent): (Vec<_>, Vec<_>) = self.labels.iter().partition(|label| needed(label));
        Ok(if spent.is_empty() {
            self
        } else {
            Self { tensor: self.tensor.sum(&self.axes(&spent)[..])?, labels }
        })
    }

    /// The tensor with an axis for each of `groups` of labels.
    fn grouped(&self, groups: [&[Label]; 3]) -> Result<Tensor> {
        let sizes =
            groups.map(|group| self.axes(group).iter().map(|&axis| self.tensor.shape()[axis]).product());
        self.tensor.permute(self.axes(&groups.concat()))?.reshape(sizes)
    }

    /// The product of two terms, summed over the labels that are not `needed`.
    fn times(
        self,
        other: Self,
        needed: impl Fn(&Label) -> bool,
        sizes: &BTreeMap<Label, usize>,
    ) -> Result<Self> {
        let a = self.summed(|label| needed(label) || other.labels.contains(label))?;
        let b = other.summed(|label| needed(label) || a.labels.contains(label))?;
        let (shared, rows): (Vec<_>, Vec<_>) = a.labels.iter().partition(|label| b.labels.contains(label));
        let columns: Vec<_> = b.labels.iter().copied().filter(|label| !shared.contains(label)).collect();
        let (batch, depth): (Vec<_>, Vec<_>) = shared.into_iter().partition(&needed);
        let (left, right) = (a.grouped([&batch, &rows, &depth])?, b.grouped([&batch, &depth, &columns])?);
        let labels = [batch, rows, columns].concat();
        let product = if depth.is_empty() { left * right } else { left.matmul(&right) }?;
        Ok(Self {
            tensor: product.reshape(labels.iter().map(|label| sizes[label]).collect::<Dims>())?,
            labels,
        })
    }
}

impl Tensor {
    /// The sum of products that `equation` describes, as in NumPy: `"bij,bjk->bik"` is a batched matrix product.
    ///
    /// Each operand has a letter for each axis, and perhaps `...` for axes that broadcast. A letter that is repeated in
    /// an operand takes its diagonal, and one that is not in the output is summed over. Without `->`, the output has
    /// the letters that appear once, in order. Operands are multiplied in pairs, the smallest result first.
    ///
    /// # Errors
    /// Where the equation is malformed or does not fit the operands, of which there are from 1 to 64; a letter has
    /// two sizes; the operands are of bools; or the devices differ.
    pub fn einsum<T: Borrow<Self>>(equation: &str, operands: impl AsRef<[T]>) -> Result<Self> {
        let (operands, text) = (operands.as_ref(), equation.split_whitespace().collect::<String>());
        let (inputs, output) =
            text.split_once("->").map_or((&*text, None), |(inputs, output)| (inputs, Some(output)));
        let count = inputs.split(',').count();
        if count != operands.len() || count > MAX_OPERANDS {
            return Err(invalid!(
                OP,
                "the equation has {count} operands and {} are given; they must agree, and be at most {MAX_OPERANDS}",
                operands.len()
            ));
        }
        let dtype = operands.iter().map(|operand| operand.borrow().dtype()).fold(DType::Bool, promote);
        if dtype == DType::Bool {
            return Err(invalid!(OP, "it is not defined on bool; cast first"));
        }

        let (mut terms, mut sizes, mut uses) = (Vec::new(), BTreeMap::new(), Vec::new());
        for (text, tensor) in inputs.split(',').zip(operands.iter().map(T::borrow)) {
            operands[0].borrow().check_same_device(OP, tensor)?;
            let labels = labels(text, |letters| tensor.rank().saturating_sub(letters))?;
            if labels.len() != tensor.rank() {
                return Err(invalid!(OP, "{text:?} does not fit {:?}", tensor.shape()));
            }
            for (axis, (&label, &size)) in labels.iter().zip(tensor.shape()).enumerate() {
                let own = tensor.shape()[labels.iter().position(|&first| first == label).unwrap_or(axis)];
                let known = sizes.entry(label).or_insert(size);
                if own != size || (*known != size && *known != 1 && size != 1) {
                    let (other, shape) = (if own == size { *known } else { own }, tensor.shape());
                    return Err(invalid!(
                        OP,
                        "axis {axis} of {text:?}, which is {shape:?}, has size {other} elsewhere"
                    ));
                }
                *known = if size == 1 { *known } else { size };
            }
            terms.push(Term::new(&tensor.cast(dtype)?, &labels));
            uses.extend(labels);
        }
        let is_batch = |label: &Label| matches!(label, Label::Batch(_));
        let output = match output {
            Some(text) => labels(text, |_| sizes.keys().filter(|label| is_batch(label)).count())?,
            None => sizes
                .keys()
                .copied()
                .filter(|label| is_batch(label) || uses.iter().filter(|used| *used == label).count() == 1)
                .collect(),
        };
        if (0..output.len())
            .any(|axis| output[..axis].contains(&output[axis]) || !sizes.contains_key(&output[axis]))
        {
            return Err(invalid!(
                OP,
                "the output of {equation:?} repeats a letter, or has one that no operand has"
            ));
        }

        while terms.len() > 1 {
            let is_needed = |label: &Label, pair: &[usize], terms: &[Term]| {
                output.contains(label)
                    || terms
                        .iter()
                        .enumerate()
                        .any(|(at, term)| !pair.contains(&at) && term.labels.contains(label))
            };
            let result_len = |pair: &[usize; 2]| {
                let kept = sizes.iter().filter(|(label, _)| {
                    pair.iter().any(|&at| terms[at].labels.contains(label)) && is_needed(label, pair, &terms)
                });
                kept.fold(1, |len, (_, size)| size.saturating_mul(len))
            };
            let pairs = (0..terms.len()).flat_map(|second| (0..second).map(move |first| [first, second]));
            let [first, second] = pairs.min_by_key(result_len).expect("there are two terms");
            let (b, a) = (terms.remove(second), terms.remove(first));
            terms.insert(first, a.times(b, |label| is_needed(label, &[], &terms), &sizes)?);
        }
        let last = terms.remove(0).summed(|label| output.contains(label))?;
        last.tensor
            .permute(last.axes(&output))?
            .reshape(output.iter().map(|label| sizes[label]).collect::<Dims>())?
            .cast(dtype)
    }
}
