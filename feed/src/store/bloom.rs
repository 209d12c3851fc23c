//! A Bloom filter over 32-bit hashes, whose bits for one hash lie in one word.

/// About 13 bits a hash, with which one absent hash in a hundred seems present.
const HASHES_PER_WORD: usize = 5;
const BITS_PER_HASH: u32 = 5;

pub(super) struct Bloom(Box<[u64]>);

impl Bloom {
    pub(super) fn of(hashes: impl ExactSizeIterator<Item = u32>) -> Self {
        let mut bloom = Self(vec![0; hashes.len() / HASHES_PER_WORD + 1].into());
        for hash in hashes {
            let (word, bits) = bloom.place(hash);
            bloom.0[word] |= bits;
        }
        bloom
    }

    pub(super) fn may_hold(&self, hash: u32) -> bool {
        let (word, bits) = self.place(hash);
        self.0[word] & bits == bits
    }

    fn place(&self, hash: u32) -> (usize, u64) {
        let word = (u64::from(hash) * self.0.len() as u64) >> 32;
        // Fibonacci hashing, so that the bits do not follow from the word.
        let mixed = u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let bits = (1..=BITS_PER_HASH).map(|nth| 1 << ((mixed >> (64 - 6 * nth)) & 63));
        (word as usize, bits.fold(0, |all, bit| all | bit))
    }
}
