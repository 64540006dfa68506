// Microbenchmarks whose times can be compared with published measurements of the cards.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#define UNROLLED(index, count) _Pragma("unroll") for (int index = 0; index < count; ++index)
#define ROUNDS _Pragma("nounroll") for (int round = 0; round < rounds; ++round)

// Each round runs 64 copies of one instruction. Assembly keeps the compiler from choosing another.
#define REPEATED(text) ".rept 64\n" text "\n.endr"
#define CLOBBERS "v8", "v9", "v10", "v11", "s20", "s21", "vcc", "scc"
#define INSTRUCTION(name, text) \
    kernel void name(int rounds) { ROUNDS __asm volatile(REPEATED(text) ::: CLOBBERS); }

INSTRUCTION(nothing, "")
INSTRUCTION(s_add, "s_add_u32 s20, s20, s21")
INSTRUCTION(v_add_f32, "v_add_f32 v8, v8, v9")
INSTRUCTION(saveexec, "s_or_saveexec_b64 s[20:21], 0")
INSTRUCTION(branch_not_taken, "s_cbranch_execz 0")
INSTRUCTION(branch_taken, "s_cbranch_execnz 0")
INSTRUCTION(v_rcp_f32, "v_rcp_f32 v8, v9")
INSTRUCTION(v_mul_u32, "v_mul_lo_u32 v8, v8, v9")
INSTRUCTION(v_fma_f32, "v_fma_f32 v8, v8, v9, v10")
INSTRUCTION(v_add_f64, "v_add_f64 v[8:9], v[8:9], v[10:11]")
INSTRUCTION(v_cvt_f64, "v_cvt_f64_f32 v[8:9], v10")
INSTRUCTION(v_shift_b64, "v_lshl_b64 v[8:9], v[8:9], 1")
INSTRUCTION(v_mul_f64, "v_mul_f64 v[8:9], v[8:9], v[10:11]")
INSTRUCTION(v_fma_f64, "v_fma_f64 v[8:9], v[8:9], v[10:11], v[10:11]")
INSTRUCTION(v_rcp_f64, "v_rcp_f64 v[8:9], v[10:11]")

// Lanes read words `stride` apart.
#define LDS_READS(name, instruction) \
    kernel void name(local int *words, int stride, int rounds) { \
        local int *mine = words + get_local_id(0) % 64 * stride; \
        ROUNDS __asm volatile( \
            "s_mov_b32 m0, -1\n" REPEATED(instruction ", %0") :: "v"(mine) : CLOBBERS); \
    }

LDS_READS(lds_read_1, "ds_read_b32 v8")
LDS_READS(lds_read_2, "ds_read_b64 v[8:9]")

// Each round makes 64 loads, each `step` bytes after the last, from a work-item's own byte offset.
#define LOADS(name, instruction, flags, step) \
    kernel void name(global const char *data, global const uint *offsets, int rounds) { \
        global const char *start = data + offsets[get_global_id(0)]; \
        uint4 whole_memory = (uint4)(0, 0, 0, 0xf000); \
        ROUNDS UNROLLED(load, 64) __asm volatile( \
            instruction ", %0, %1, %2 addr64 " flags \
            :: "v"(start), "s"(whole_memory), "s"(load * step) : CLOBBERS); \
    }

LOADS(load_1, "buffer_load_dword v8", "", 4)
LOADS(load_2, "buffer_load_dwordx2 v[8:9]", "", 8)
LOADS(load_4, "buffer_load_dwordx4 v[8:11]", "", 16)
LOADS(load_past_l1, "buffer_load_dword v8", "glc", 2304)

// One work-item follows a chain of byte offsets.
#define CHASE(name, space, first) \
    kernel void name(space const char *chain, global uint *end, uint start, int rounds) { \
        uint at = start + first; \
        ROUNDS UNROLLED(step, 64) at = *(space const uint *)(chain + at); \
        *end = at; \
    }

CHASE(chase_scalar, constant, 0)
CHASE(chase_vector, global, get_local_id(0))

// Each round is 256 dependent multiply-adds.
#define PEAK(name, type) \
    kernel void name(global type *out, int seed, int rounds) { \
        type x = seed, y = get_local_id(0); \
        ROUNDS UNROLLED(pair, 128) { \
            x = y * x + y; \
            y = x * y + x; \
        } \
        out[get_global_id(0)] = y; \
    }

PEAK(peak_float, float)
PEAK(peak_double, double)
PEAK(peak_int, uint)

// SHOC's pattern: a work-item starts at `spacing` times its number, and takes 16 steps a round.
#define WALK(pattern, spacing, step) \
    kernel void read_##pattern(global const float *data, global float *out, int words, int rounds) { \
        int at = get_global_id(0) * spacing; \
        float sum = 0; \
        ROUNDS { \
            float values[16]; \
            UNROLLED(n, 16) values[n] = data[(at + n * step) & (words - 1)]; \
            UNROLLED(n, 16) sum += values[n]; \
            at = (at + 16 * step) & (words - 1); \
        } \
        out[get_global_id(0)] = sum; \
    } \
    kernel void write_##pattern(global float *data, global float *unused, int words, int rounds) { \
        int item = get_global_id(0), at = item * spacing; \
        ROUNDS { \
            UNROLLED(n, 16) data[(at + n * step) & (words - 1)] = item; \
            at = (at + 16 * step) & (words - 1); \
        } \
    }

WALK(coalesced, 1, (int)get_global_size(0))
WALK(strided, 1024, 1)

// SHOC's pattern in local memory: half of a group's limit, walked word by word.
#define LOCAL_WORDS 4096

kernel void read_local(global float *out, int rounds) {
    local float words[LOCAL_WORDS];
    int at = get_local_id(0);
    for (int word = at; word < LOCAL_WORDS; word += 256) words[word] = word;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    ROUNDS {
        float part = words[at];
        UNROLLED(n, 15) part += words[(at + n + 1) & (LOCAL_WORDS - 1)];
        sum += part;
        at = (at + 16) & (LOCAL_WORDS - 1);
    }
    out[get_global_id(0)] = sum;
}

kernel void write_local(global float *out, int rounds) {
    local float words[LOCAL_WORDS];
    int at = get_local_id(0), item = get_global_id(0);
    ROUNDS {
        UNROLLED(n, 16) words[(at + n) & (LOCAL_WORDS - 1)] = item;
        at = (at + 16) & (LOCAL_WORDS - 1);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    out[item] = words[get_local_id(0)];
}

// STREAM's four kernels.
#define STREAM(name, statement) \
    kernel void name(global double *a, global double *b, global double *c) { \
        size_t i = get_global_id(0); \
        statement; \
    }

STREAM(stream_copy, c[i] = a[i])
STREAM(stream_mul, b[i] = 3 * c[i])
STREAM(stream_add, c[i] = a[i] + b[i])
STREAM(stream_triad, a[i] = b[i] + 3 * c[i])

// clpeak's pattern: a group sums 16 consecutive rows of its own width, and writes one float each.
#define SUM_ROWS(name, type, total) \
    kernel void name(global const type *data, global float *out) { \
        int first = get_group_id(0) * 16 * 256 + get_local_id(0); \
        type sum = 0; \
        UNROLLED(row, 16) sum += data[first + row * 256]; \
        out[get_global_id(0)] = total; \
    }

SUM_ROWS(sum_rows_1, float, sum)
SUM_ROWS(sum_rows_2, float2, sum.x + sum.y)
SUM_ROWS(sum_rows_4, float4, sum.x + sum.y + sum.z + sum.w)
