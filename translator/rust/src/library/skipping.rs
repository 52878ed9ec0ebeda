//! `std::iter`: the adaptors that leave items out by their position.

#[derive(Clone)]
pub struct Take<I> {
    inner: I,
    taken: usize,
    n: usize,
}

impl<I: Iterator> Iterator for Take<I> {
    type Item = I::Item;
    type Token = I::Token;
    const COUNTED: bool = I::COUNTED;
    const PURE: bool = I::PURE;
    fn probe(&mut self) -> Option<I::Token> {
        if !I::PURE && self.taken >= self.n {
            return None;
        }
        let token = I::probe(&mut self.inner);
        // A `None` counts too, which shows if more items follow it.
        self.taken += (!I::PURE & token.is_none()) as usize;
        some_if((I::COUNTED | (self.taken < self.n)) & token.is_some(), payload(token))
    }
    fn claim(&mut self, token: I::Token) -> I::Item {
        self.taken += 1;
        I::claim(&mut self.inner, token)
    }
    fn pass(&mut self, n: usize) {
        let n = n.min(self.n - self.taken);
        self.taken += n;
        I::pass(&mut self.inner, n)
    }
    fn keep(&mut self, n: usize) {
        I::keep(&mut self.inner, n)
    }
    fn left(&self) -> usize {
        I::left(&self.inner)
    }
    fn has_wrapped(&mut self) -> bool {
        I::has_wrapped(&mut self.inner)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn probe_back(&mut self) -> Option<I::Token> {
        if !I::COUNTED {
            if self.taken >= self.n {
                return None;
            }
            let extra = I::len(&self.inner) - self.len();
            I::pass_back(&mut self.inner, extra);
        }
        I::probe_back(&mut self.inner)
    }
    fn claim_back(&mut self, token: I::Token) -> I::Item {
        self.taken += 1;
        I::claim_back(&mut self.inner, token)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {
    fn len(&self) -> usize {
        I::len(&self.inner).min(self.n - self.taken)
    }
}

#[derive(Clone)]
pub struct Skip<I> {
    inner: I,
    /// Items still to drop. A pure iterator has dropped them already.
    n: usize,
}

impl<I: Iterator> Iterator for Skip<I> {
    type Item = I::Item;
    type Token = I::Token;
    const COUNTED: bool = I::COUNTED;
    const PURE: bool = I::PURE;
    fn probe(&mut self) -> Option<I::Token> {
        if !I::PURE && self.n > 0 {
            I::nth(&mut self.inner, replace(&mut self.n, 0) - 1)?;
        }
        I::probe(&mut self.inner)
    }
    fn claim(&mut self, token: I::Token) -> I::Item {
        I::claim(&mut self.inner, token)
    }
    fn pass(&mut self, n: usize) {
        if !I::PURE {
            I::pass(&mut self.inner, replace(&mut self.n, 0));
        }
        I::pass(&mut self.inner, n)
    }
    fn stride(&mut self, token: I::Token, step: usize) -> (I::Item, bool) {
        I::stride(&mut self.inner, token, step)
    }
    fn keep(&mut self, n: usize) {
        I::keep(&mut self.inner, n)
    }
    fn left(&self) -> usize {
        I::left(&self.inner)
    }
    fn has_wrapped(&mut self) -> bool {
        I::has_wrapped(&mut self.inner)
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn probe_back(&mut self) -> Option<I::Token> {
        if !I::PURE && self.len() == 0 {
            return None;
        }
        I::probe_back(&mut self.inner)
    }
    fn claim_back(&mut self, token: I::Token) -> I::Item {
        I::claim_back(&mut self.inner, token)
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {
    fn len(&self) -> usize {
        I::len(&self.inner).saturating_sub(self.n)
    }
}

#[derive(Clone)]
pub struct StepBy<I> {
    inner: I,
    step: usize,
    /// Items to drop before the next. A pure iterator drops them at once instead.
    owed: usize,
    done: bool,
    /// Whether the last item of `inner` is one of ours.
    aligned: bool,
}

impl<I: Iterator> Iterator for StepBy<I> {
    type Item = I::Item;
    type Token = I::Token;
    const PURE: bool = I::PURE;
    fn probe(&mut self) -> Option<I::Token> {
        if !I::PURE {
            let owed = replace(&mut self.owed, self.step - 1);
            if owed > 0 {
                I::nth(&mut self.inner, owed - 1)?;
            }
        }
        let token = I::probe(&mut self.inner);
        some_if(token.is_some() & !self.done, payload(token))
    }
    fn claim(&mut self, token: I::Token) -> I::Item {
        if !I::PURE {
            return I::claim(&mut self.inner, token);
        }
        let (item, done) = I::stride(&mut self.inner, token, self.step);
        self.done = done;
        item
    }
    fn rev(mut self) -> Rev<Self> {
        if I::PURE {
            self.align();
        }
        Rev { inner: self }
    }
    fn has_wrapped(&mut self) -> bool {
        replace(&mut self.done, false) | I::has_wrapped(&mut self.inner)
    }
}

impl<I> StepBy<I> {
    fn align(&mut self) {
        let span = ExactSizeIterator::len(&self.inner).saturating_sub(self.owed);
        DoubleEndedIterator::pass_back(&mut self.inner, span.saturating_sub(1) % self.step);
        self.aligned = true;
    }
}

impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn probe_back(&mut self) -> Option<I::Token> {
        if !I::PURE && self.len() == 0 {
            return None;
        }
        if !I::PURE || !self.aligned {
            self.align();
        }
        let token = I::probe_back(&mut self.inner);
        some_if(token.is_some() & !self.done, payload(token))
    }
    fn claim_back(&mut self, token: I::Token) -> I::Item {
        let item = I::claim_back(&mut self.inner, token);
        if I::PURE {
            I::pass_back(&mut self.inner, self.step - 1);
        }
        item
    }
}

impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {
    fn len(&self) -> usize {
        let span = I::len(&self.inner).saturating_sub(self.owed);
        if self.done { 0 } else { span.div_ceil(self.step) }
    }
}
