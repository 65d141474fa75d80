//! Functions with nothing to do. HIP 6 and 7 bind every import as they load, so each must exist.

use crate::Status;

macro_rules! always {
    ($status:expr => $($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Status {
            $status
        }
    )*};
}

always! { Status::SUCCESS =>
    hsa_amd_agent_set_async_scratch_limit
    hsa_amd_agents_allow_access
    hsa_amd_coherency_set_type
    hsa_amd_enable_logging
    hsa_amd_profiling_async_copy_enable
    hsa_amd_profiling_set_profiler_enabled
    hsa_amd_queue_cu_set_mask
    hsa_amd_queue_set_priority
    hsa_executable_freeze
    hsa_memory_deregister
    hsa_memory_register
    hsa_shut_down
}

// Images, graphics interop, IPC, files, and shared and virtual memory.
always! { Status::ERROR =>
    hsa_agent_extension_supported
    hsa_amd_ais_file_read
    hsa_amd_ais_file_write
    hsa_amd_image_create
    hsa_amd_interop_map_buffer
    hsa_amd_interop_unmap_buffer
    hsa_amd_ipc_memory_attach
    hsa_amd_ipc_memory_create
    hsa_amd_ipc_memory_detach
    hsa_amd_memory_async_copy_on_engine
    hsa_amd_memory_get_preferred_copy_engine
    hsa_amd_portable_export_dmabuf
    hsa_amd_signal_value_pointer
    hsa_amd_svm_attributes_get
    hsa_amd_svm_attributes_set
    hsa_amd_svm_prefetch_async
    hsa_amd_vmem_address_free
    hsa_amd_vmem_address_reserve
    hsa_amd_vmem_address_reserve_align
    hsa_amd_vmem_export_shareable_handle
    hsa_amd_vmem_get_access
    hsa_amd_vmem_handle_create
    hsa_amd_vmem_handle_release
    hsa_amd_vmem_import_shareable_handle
    hsa_amd_vmem_map
    hsa_amd_vmem_retain_alloc_handle
    hsa_amd_vmem_set_access
    hsa_amd_vmem_unmap
    hsa_executable_agent_global_variable_define
    hsa_ext_image_create
    hsa_ext_image_create_with_layout
    hsa_ext_image_data_get_info
    hsa_ext_image_destroy
    hsa_ext_image_export
    hsa_ext_image_import
    hsa_ext_sampler_create
    hsa_ext_sampler_create_v2
    hsa_ext_sampler_destroy
    hsa_system_extension_supported
    hsa_system_get_major_extension_table
}
