//! The tests of formulas, in one binary so that they link once.
