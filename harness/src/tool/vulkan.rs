//! A Vulkan device that runs programs. It lives in a worker process.
#![expect(unsafe_code, reason = "a foreign interface")]

use std::error::Error;

use ash::prelude::VkResult;
use ash::{khr, vk};
use itertools::Itertools;
use spirv_bmc_model::{Mode, Setting};
use spirv_bmc_modules::{Dispatch, INPUT_BINDING, OUTPUT_BINDING};

const BINDINGS: [u32; 2] = [INPUT_BINDING, OUTPUT_BINDING];

/// Lives as long as its process, so only what one program needs is destroyed.
pub struct Device {
    /// With the driver's version.
    pub name: String,
    device: ash::Device,
    queue: vk::Queue,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    layout: vk::PipelineLayout,
    descriptors: vk::DescriptorSet,
    commands: vk::CommandBuffer,
    _loader: ash::Entry,
}

impl Device {
    /// The first device whose name holds `wanted`, in any letter case, and that has the setting's version.
    pub fn open(wanted: &str, Setting { target, mode }: Setting) -> Result<Device, Box<dyn Error + Send + Sync>> {
        let needed = vk::make_api_version(0, 1, [0, 1, 1, 1, 2, 2, 3][usize::from(target.version().minor)], 0);
        // SAFETY: each call follows the Vulkan specification, and what a create info points at outlives the call.
        unsafe {
            let loader = ash::Entry::load()?;
            let version = loader.try_enumerate_instance_version()?.unwrap_or(vk::API_VERSION_1_0);
            let application = vk::ApplicationInfo::default().api_version(version);
            let instance =
                loader.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let describe = |physical: vk::PhysicalDevice| {
                let plain = instance.get_physical_device_properties(physical);
                let mut driver = vk::PhysicalDeviceDriverProperties::default();
                if plain.api_version.min(version) >= vk::API_VERSION_1_2 {
                    instance.get_physical_device_properties2(
                        physical,
                        &mut vk::PhysicalDeviceProperties2::default().push_next(&mut driver),
                    );
                }
                let parts = [plain.device_name_as_c_str(), driver.driver_info_as_c_str()]
                    .map(|part| part.unwrap_or_default().to_string_lossy());
                (physical, plain.api_version, parts.join(" ").trim().to_string())
            };
            let devices = instance.enumerate_physical_devices()?.into_iter().map(describe).collect_vec();
            let (physical, _, name) = devices
                .iter()
                .find(|(_, version, name)| *version >= needed && name.to_lowercase().contains(&wanted.to_lowercase()))
                .ok_or_else(|| {
                    format!("no device fits among [{}]", devices.iter().map(|(.., name)| name).join("; "))
                })?;
            let families = instance.get_physical_device_queue_family_properties(*physical);
            let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
            let family = family.ok_or("the device has no compute queue")? as u32;

            let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
            let mut info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let extensions = [khr::shader_maximal_reconvergence::NAME.as_ptr()];
            let mut feature =
                vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default().shader_maximal_reconvergence(true);
            if mode == Mode::MaximalReconvergence {
                info = info.enabled_extension_names(&extensions).push_next(&mut feature);
            }
            let device = instance.create_device(*physical, &info, None)?;

            let storage = vk::DescriptorType::STORAGE_BUFFER;
            let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(storage).descriptor_count(1);
            let bindings = BINDINGS.map(|number| binding.binding(number).stage_flags(vk::ShaderStageFlags::COMPUTE));
            let sets = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings),
                None,
            )?];
            let sizes = [vk::DescriptorPoolSize { ty: storage, descriptor_count: 2 }];
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let resettable =
                vk::CommandPoolCreateInfo::default().flags(vk::CommandPoolCreateFlags::RESET_COMMAND_BUFFER);
            let command_pool = device.create_command_pool(&resettable.queue_family_index(family), None)?;
            let one_buffer =
                vk::CommandBufferAllocateInfo::default().command_pool(command_pool).command_buffer_count(1);
            Ok(Device {
                name: name.clone(),
                queue: device.get_device_queue(family, 0),
                memory_types: instance.get_physical_device_memory_properties(*physical),
                layout: device
                    .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None)?,
                descriptors: device.allocate_descriptor_sets(
                    &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&sets),
                )?[0],
                commands: device.allocate_command_buffers(&one_buffer)?[0],
                device,
                _loader: loader,
            })
        }
    }

    /// Compiles a valid module. With a dispatch, also runs it, and gives its output. After an error the
    /// process is of no further use.
    pub fn run(&self, words: &[u32], dispatch: Option<&Dispatch>) -> VkResult<Vec<u32>> {
        // SAFETY: as in `open`; and the queue is idle again before anything is destroyed.
        unsafe {
            let module = self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage = vk::PipelineShaderStageCreateInfo::default()
                .stage(vk::ShaderStageFlags::COMPUTE)
                .module(module)
                .name(c"main");
            let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout)];
            let pipeline = self
                .device
                .create_compute_pipelines(vk::PipelineCache::null(), &info, None)
                .map_err(|(_, error)| error)?[0];
            let output = dispatch.map_or(Ok(Vec::new()), |dispatch| self.dispatch(pipeline, dispatch))?;
            self.device.destroy_pipeline(pipeline, None);
            self.device.destroy_shader_module(module, None);
            Ok(output)
        }
    }

    fn dispatch(&self, pipeline: vk::Pipeline, Dispatch { workgroups, input, .. }: &Dispatch) -> VkResult<Vec<u32>> {
        let device = &self.device;
        let commands = self.commands;
        let buffers = [self.bound_buffer(BINDINGS[0], input)?, self.bound_buffer(BINDINGS[1], &vec![0; input.len()])?];
        // SAFETY: as in `run`; and the output's mapping has as many words as the input.
        unsafe {
            device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::COMPUTE, pipeline);
            device.cmd_bind_descriptor_sets(
                commands,
                vk::PipelineBindPoint::COMPUTE,
                self.layout,
                0,
                &[self.descriptors],
                &[],
            );
            device.cmd_dispatch(commands, *workgroups, 1, 1);
            let barrier = [vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ)];
            let shader = vk::PipelineStageFlags::COMPUTE_SHADER;
            let host = vk::PipelineStageFlags::HOST;
            device.cmd_pipeline_barrier(commands, shader, host, vk::DependencyFlags::empty(), &barrier, &[], &[]);
            device.end_command_buffer(commands)?;
            device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(self.queue)?;
            let output = std::slice::from_raw_parts(buffers[1].2, input.len()).to_vec();
            for (buffer, memory, _) in buffers {
                device.destroy_buffer(buffer, None);
                device.free_memory(memory, None);
            }
            Ok(output)
        }
    }

    /// A mapped buffer that holds these words, at this binding.
    fn bound_buffer(&self, binding: u32, words: &[u32]) -> VkResult<(vk::Buffer, vk::DeviceMemory, *mut u32)> {
        let device = &self.device;
        let size = size_of_val(words) as u64;
        // SAFETY: as in `open`; and the mapping is at least as large as the words.
        unsafe {
            let buffer = device.create_buffer(
                &vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::STORAGE_BUFFER),
                None,
            )?;
            let needs = device.get_buffer_memory_requirements(buffer);
            let shared = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
            let fits = |&index: &u32| {
                needs.memory_type_bits >> index & 1 == 1
                    && self.memory_types.memory_types[index as usize].property_flags.contains(shared)
            };
            let index =
                (0..self.memory_types.memory_type_count).find(fits).ok_or(vk::Result::ERROR_MEMORY_MAP_FAILED)?;
            let memory = device.allocate_memory(
                &vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index),
                None,
            )?;
            device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = device.map_memory(memory, 0, size, vk::MemoryMapFlags::empty())?.cast::<u32>();
            mapped.copy_from_nonoverlapping(words.as_ptr(), words.len());
            let whole = [vk::DescriptorBufferInfo { buffer, offset: 0, range: size }];
            let write = vk::WriteDescriptorSet::default().dst_set(self.descriptors).dst_binding(binding);
            device.update_descriptor_sets(
                &[write.descriptor_type(vk::DescriptorType::STORAGE_BUFFER).buffer_info(&whole)],
                &[],
            );
            Ok((buffer, memory, mapped))
        }
    }
}
