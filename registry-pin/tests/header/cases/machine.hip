// The kernel that runs the cases. Each thread writes a log of its own.
#include CASES

// Where each thread's log goes on.
__device__ char** log_ends;

__device__ int thread_number() {
    const int row = __builtin_amdgcn_workitem_id_z() * __builtin_amdgcn_workgroup_size_y() + __builtin_amdgcn_workitem_id_y();
    return row * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x();
}

__device__ __attribute__((noinline)) void print_marked(Mark mark, unsigned long long value) {
    char*& end = log_ends[thread_number()];
    char* const start = end;
    start[0] = char(mark);
    __builtin_memcpy(start + 1, &value, sizeof value);
    end = start + 1 + sizeof value;
}

__device__ void print_text(const char* text) { print_marked(Mark::AddressOfText, (unsigned long long)text); }

extern "C" __global__ __attribute__((amdgpu_flat_work_group_size(1, threads_of_the_block))) void run(char** ends) {
    // One block runs them, whose index differs on each axis.
    if (__builtin_amdgcn_workgroup_id_x() != 4 || __builtin_amdgcn_workgroup_id_y() != 1 || __builtin_amdgcn_workgroup_id_z() != 2) return;
    if (thread_number() == 0) {
        log_ends = ends;
        cases_for_one_thread();
    }
    __syncthreads();
    cases_for_a_block();
}
