// The kernel of a `Bench`, which defines the names in capitals and adds the cases and the descriptor.
// Its arguments are the address of the registers' values, the offset of a case, and the state's memory.
// The values are 24 scalar registers, vcc, exec, m0 and scc, and from byte 128 on 64 lanes of each vector register.

.macro activate_all_lanes
  s_mov_b32 exec_lo, -1
  .if LANES == 64
    s_mov_b32 exec_hi, -1
  .endif
.endm

.macro load_vector number
  global_load_dword v[\number], v121, s[80:81]
.endm

.macro store_vector number
  global_store_dword v121, v[\number], s[80:81]
.endm

.macro for_each_vector action
  .set vector, 0
  .rept VECTORS
    s_movk_i32 s86, 128 + 256 * vector
    v_lshl_add_u32 v121, v120, 2, s86
    \action vector
    .set vector, vector + 1
  .endr
.endm

// Puts scalar registers in the next lanes of v122.
.macro gather first, count
  .set scalar, \first
  .rept \count
    v_writelane_b32 v122, s[scalar], lane
    .set scalar, scalar + 1
    .set lane, lane + 1
  .endr
.endm

.text
.globl bench
.p2align 8
.type bench, @function
bench:
  // The stack is set up as LLVM's guide to the AMDGPU backend says, under "Kernel Prolog".
  .if SETS_UP_STACK
    s_add_u32 s88, s0, s8
    s_addc_u32 s89, s1, 0
    s_mov_b64 s[90:91], s[2:3]
    .if GENERATION == 9
      s_add_u32 flat_scratch_lo, s6, s8
      s_addc_u32 flat_scratch_hi, s7, 0
    .else
      s_add_u32 s6, s6, s8
      s_addc_u32 s7, s7, 0
      s_setreg_b32 hwreg(HW_REG_FLAT_SCR_LO), s6
      s_setreg_b32 hwreg(HW_REG_FLAT_SCR_HI), s7
    .endif
    s_mov_b64 s[0:1], s[4:5]
  .endif
  s_load_dwordx4 s[80:83], s[0:1], 0
  s_load_dwordx2 s[92:93], s[0:1], 16
  v_mov_b32 v120, v0
  wait
  for_each_vector load_vector
  s_load_dwordx16 s[0:15], s[80:81], 0
  s_load_dwordx8 s[16:23], s[80:81], 64
  s_load_dwordx8 s[72:79], s[80:81], 96
  wait
  s_getpc_b64 s[86:87]
origin:
  s_add_u32 s86, s86, s82
  s_addc_u32 s87, s87, s83
  s_mov_b64 vcc, s[72:73]
  s_mov_b64 exec, s[74:75]
  s_mov_b32 m0, s76
  s_cmp_lg_u32 s77, 0
  s_swappc_b64 s[84:85], s[86:87]

  wait
  s_mov_b64 s[72:73], vcc
  s_mov_b64 s[74:75], exec
  s_mov_b32 s76, m0
  s_cselect_b32 s77, 1, 0
  activate_all_lanes
  for_each_vector store_vector
  .set lane, 0
  gather 0, 24
  gather 72, 8
  s_mov_b64 exec, 0
  s_mov_b32 exec_lo, -1
  v_lshlrev_b32 v121, 2, v120
  global_store_dword v121, v122, s[80:81]
  s_endpgm

// Cases reach these with `s_call_b64 s[94:95], NAME`. They copy between the state's memory and
// all of LDS, or each lane's part of that memory and its stack.

.macro copier name, stride, count, step, copy
\name:
  wait
  s_mov_b64 s[70:71], exec
  activate_all_lanes
  v_mul_u32_u24 v121, \stride, v120
  .set at, 0
  .rept \count
    s_movk_i32 s86, at
    v_add3_u32 v122, v121, s86, 0
    \copy
    .set at, at + \step
  .endr
  wait
  s_mov_b64 exec, s[70:71]
  s_setpc_b64 s[94:95]
.endm

.macro load_chunk
  global_load_dwordx4 v[124:127], v122, s[92:93]
  wait
.endm

.macro store_chunk
  wait
  global_store_dwordx4 v122, v[124:127], s[92:93]
.endm

.macro chunk_to_lds
  load_chunk
  ds_write_b128 v122, v[124:127]
.endm

.macro chunk_from_lds
  ds_read_b128 v[124:127], v122
  store_chunk
.endm

.macro chunk_to_stack
  load_chunk
  scratch_store_dwordx4 off, v[124:127], s86
.endm

.macro chunk_from_stack
  scratch_load_dwordx4 v[124:127], off, s86
  store_chunk
.endm

copier fill_lds, 16, LDS_SIZE / 16 / LANES, 16 * LANES, chunk_to_lds
copier dump_lds, 16, LDS_SIZE / 16 / LANES, 16 * LANES, chunk_from_lds
copier fill_stack, STACK_SIZE, STACK_SIZE / 16, 16, chunk_to_stack
copier dump_stack, STACK_SIZE, STACK_SIZE / 16, 16, chunk_from_stack

