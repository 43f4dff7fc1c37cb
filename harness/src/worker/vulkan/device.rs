//! Compiles and runs programs on an open device.

use ash::prelude::VkResult;
use ash::vk;
use spirv_bmc_model::Setting;
use spirv_bmc_modules::{Buffers, Dispatch, INPUT_BINDING, Need, OUTPUT_BINDING, PIXEL_ROWS, VulkanNeeds, is_fragment};

use super::choice::{OpenError, Vulkan};
use super::features::Offers;
use super::graphics::Canvas;

const BINDINGS: [u32; 2] = [INPUT_BINDING, OUTPUT_BINDING];

/// Lives as long as its process, so only what one program needs is destroyed.
pub struct Device {
    /// With the driver's version.
    pub name: String,
    device: ash::Device,
    offers: Offers,
    /// `None` if it cannot run fragment programs.
    canvas: Option<Canvas>,
    queue: vk::Queue,
    memory_types: vk::PhysicalDeviceMemoryProperties,
    layout: vk::PipelineLayout,
    descriptors: vk::DescriptorSet,
    commands: vk::CommandBuffer,
    _vulkan: Vulkan,
}

struct MappedBuffer {
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    words: *mut u32,
}

impl Device {
    /// The first device whose name holds `wanted`, in any letter case, and that can run the setting's programs.
    pub fn open(wanted: &str, setting: Setting) -> Result<Device, OpenError> {
        let needs = VulkanNeeds::of(setting);
        let vulkan = Vulkan::load()?;
        let physical = vulkan.choose(wanted, &needs)?;
        let family = physical.compute_family.expect("it was chosen for having one");
        let (device, offers) = vulkan.open(&physical, family, &needs)?;
        let canvas = offers.needs.contains(Need::FragmentStores).then(|| Canvas::new(&device)).transpose()?;
        // SAFETY: each call follows the Vulkan specification, and what a create info points at outlives the call.
        unsafe {
            let storage = vk::DescriptorType::STORAGE_BUFFER;
            let binding = vk::DescriptorSetLayoutBinding::default().descriptor_type(storage).descriptor_count(1);
            let stages = vk::ShaderStageFlags::COMPUTE | vk::ShaderStageFlags::FRAGMENT;
            let bindings = BINDINGS.map(|number| binding.binding(number).stage_flags(stages));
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
                name: physical.name,
                offers,
                canvas,
                queue: device.get_device_queue(family, 0),
                memory_types: vulkan.instance.get_physical_device_memory_properties(physical.handle),
                layout: device
                    .create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&sets), None)?,
                descriptors: device.allocate_descriptor_sets(
                    &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&sets),
                )?[0],
                commands: device.allocate_command_buffers(&one_buffer)?[0],
                device,
                _vulkan: vulkan,
            })
        }
    }

    /// Something that the module needs, and that the device has not been opened with.
    pub fn lacks(&self, words: &[u32]) -> Option<String> {
        let needs = match Need::all_of(words) {
            Ok(needs) => needs,
            Err(unknown) => return Some(unknown),
        };
        let lacks_stage = needs.contains(Need::Ballots) && !self.offers.ballot_stages.contains(stage_of(words));
        let lacking = (needs - self.offers.needs).iter().next().map(|need| need.to_string());
        lacking.or(lacks_stage.then(|| "ballots in this stage".into()))
    }

    /// Compiles a valid module of which it lacks nothing. With a dispatch, also runs it. After an error the
    /// process is of no further use.
    pub fn run(&self, words: &[u32], dispatch: Option<&Dispatch>) -> VkResult<Buffers> {
        let device = &self.device;
        // SAFETY: as in `open`; and the queue is idle again before anything is destroyed.
        unsafe {
            let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
            let stage =
                vk::PipelineShaderStageCreateInfo::default().stage(stage_of(words)).module(module).name(c"main");
            let pipeline = match self.canvas.as_ref().filter(|_| is_fragment(words)) {
                Some(canvas) => canvas.pipeline(
                    device,
                    self.layout,
                    stage,
                    dispatch.and_then(Dispatch::pixel_columns).unwrap_or(PIXEL_ROWS),
                )?,
                None => {
                    let info = [vk::ComputePipelineCreateInfo::default().stage(stage).layout(self.layout)];
                    device
                        .create_compute_pipelines(vk::PipelineCache::null(), &info, None)
                        .map_err(|(_, error)| error)?[0]
                }
            };
            let buffers = dispatch.map_or(Ok(Buffers::default()), |dispatch| self.dispatch(pipeline, dispatch))?;
            device.destroy_pipeline(pipeline, None);
            device.destroy_shader_module(module, None);
            Ok(buffers)
        }
    }

    fn dispatch(&self, pipeline: vk::Pipeline, dispatch: &Dispatch) -> VkResult<Buffers> {
        let Device { device, commands, .. } = self;
        let word_count = dispatch.input.len();
        let buffers = [
            self.bound_buffer(INPUT_BINDING, &dispatch.input)?,
            self.bound_buffer(OUTPUT_BINDING, &vec![0; word_count])?,
        ];
        let drawing = self.canvas.as_ref().zip(dispatch.pixel_columns());
        let (point, shader) = match drawing {
            Some(_) => (vk::PipelineBindPoint::GRAPHICS, vk::PipelineStageFlags::FRAGMENT_SHADER),
            None => (vk::PipelineBindPoint::COMPUTE, vk::PipelineStageFlags::COMPUTE_SHADER),
        };
        // SAFETY: as in `run`; and each mapping has as many words as the input.
        unsafe {
            device.begin_command_buffer(*commands, &vk::CommandBufferBeginInfo::default())?;
            device.cmd_bind_pipeline(*commands, point, pipeline);
            device.cmd_bind_descriptor_sets(*commands, point, self.layout, 0, &[self.descriptors], &[]);
            let framebuffer = drawing.map(|(canvas, columns)| canvas.draw(device, *commands, columns)).transpose()?;
            if framebuffer.is_none() {
                let [width, height, depth] = dispatch.workgroup_grid();
                device.cmd_dispatch(*commands, width, height, depth);
            }
            let barrier = [vk::MemoryBarrier::default()
                .src_access_mask(vk::AccessFlags::SHADER_WRITE)
                .dst_access_mask(vk::AccessFlags::HOST_READ)];
            let host = vk::PipelineStageFlags::HOST;
            device.cmd_pipeline_barrier(*commands, shader, host, vk::DependencyFlags::empty(), &barrier, &[], &[]);
            device.end_command_buffer(*commands)?;
            device.queue_submit(
                self.queue,
                &[vk::SubmitInfo::default().command_buffers(&[*commands])],
                vk::Fence::null(),
            )?;
            device.queue_wait_idle(self.queue)?;
            device.destroy_framebuffer(framebuffer.unwrap_or_default(), None);
            let [input, output] = buffers.map(|MappedBuffer { buffer, memory, words }| {
                let contents = std::slice::from_raw_parts(words, word_count).to_vec();
                device.destroy_buffer(buffer, None);
                device.free_memory(memory, None);
                contents
            });
            Ok(Buffers { input, output })
        }
    }

    /// A mapped buffer that holds these words, at this binding.
    fn bound_buffer(&self, binding: u32, words: &[u32]) -> VkResult<MappedBuffer> {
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
            Ok(MappedBuffer { buffer, memory, words: mapped })
        }
    }
}

fn stage_of(words: &[u32]) -> vk::ShaderStageFlags {
    if is_fragment(words) { vk::ShaderStageFlags::FRAGMENT } else { vk::ShaderStageFlags::COMPUTE }
}
