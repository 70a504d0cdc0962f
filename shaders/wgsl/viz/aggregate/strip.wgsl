// The samples of a line in one column of pixels, as pairs of words in `strips`. All zeros is an empty strip.

const STRIP = 9u;
const SAMPLES = 0u;
// The first and last samples, each as its index, x and y.
const FIRST = 1u;
const LAST = 4u;
const LOW = 7u;
const HIGH = 8u;
