//! Which slice, and so which channel, holds an address.

use crate::config::{ChannelMap, MemoryConfig};
use crate::support::{Divisor, low_bits};

#[derive(Clone, Copy)]
enum Scheme {
    RoundRobin,
    Hashed,
    Quadrants,
}

#[derive(Clone, Copy)]
pub(crate) struct AddressMap {
    scheme: Scheme,
    channels: Divisor,
    block_shift: u32,
    pub line_shift: u32,
}

impl AddressMap {
    pub fn new(config: &MemoryConfig) -> Self {
        let dram = config.dram;
        Self {
            scheme: match dram.channel_map {
                ChannelMap::SouthernIslands if dram.channels == 12 => Scheme::Quadrants,
                ChannelMap::SouthernIslands | ChannelMap::RoundRobin => Scheme::RoundRobin,
                ChannelMap::Hashed => Scheme::Hashed,
            },
            channels: Divisor::new(dram.channels.into()),
            block_shift: dram.interleave.0.ilog2(),
            line_shift: config.l2.line.0.ilog2(),
        }
    }

    /// The slice, and the number of the L2 line among that slice's own.
    #[inline]
    pub fn locate(&self, address: u64) -> (u8, u64) {
        let block = address >> self.block_shift;
        let (own_block, slice) = match self.scheme {
            Scheme::RoundRobin => self.channels.divide(block),
            Scheme::Hashed => {
                let (round, _) = self.channels.divide(block);
                let start = sim_base::spread(round, 24);
                (round, self.channels.divide(block + start).1)
            }
            Scheme::Quadrants => {
                // Of three runs of eight blocks, the middle one goes to each quadrant's middle
                // channel, and the others alternate between its outer two.
                let (odd, quadrant) = (block & 1, block >> 1 & 3);
                let (round, run) = ((block >> 3) / 3, (block >> 3) % 3);
                let (channel, half) = if run == 1 {
                    (1, odd)
                } else {
                    (2 * odd, run / 2)
                };
                (2 * round + half, 3 * quadrant + channel)
            }
        };
        let offset = address & low_bits(self.block_shift.into());
        let own_address = own_block << self.block_shift | offset;
        (slice as u8, own_address >> self.line_shift)
    }
}
