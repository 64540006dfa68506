//! Numbers the distinct addresses of one access, in order of first sight.

use sim_base::spread;

/// A hash table that is quick to empty.
#[derive(Default)]
pub(super) struct Numbering {
    addresses: Vec<u64>,
    /// One more than a number, or zero.
    table: Vec<u16>,
}

impl Numbering {
    /// Forgets every address, and makes room for at most `count`.
    #[inline]
    pub fn restart(&mut self, count: usize) {
        self.addresses.clear();
        self.table.clear();
        self.table.resize((4 * count).next_power_of_two(), 0);
    }

    #[inline(always)]
    pub fn of(&mut self, address: u64) -> usize {
        let mut index = spread(address, u16::BITS) as usize;
        loop {
            index &= self.table.len() - 1;
            match usize::from(self.table[index]).checked_sub(1) {
                None => {
                    self.addresses.push(address);
                    self.table[index] = self.addresses.len() as u16;
                    return self.addresses.len() - 1;
                }
                Some(number) if self.addresses[number] == address => return number,
                Some(_) => index += 1,
            }
        }
    }
}
