// Written by scripts/lib/rust_api.py. It records a release, and must not change.
//! The public API of `precedent_kernels`.

#![cfg(target_arch = "x86_64")]

#[derive(Clone, Copy, Debug, Default)]
struct Outsider;

use precedent_kernels::Activation as _;
use precedent_kernels::Activation::Relu as _;
fn Activation__Relu() -> precedent_kernels::Activation { precedent_kernels::Activation::Relu }
use precedent_kernels::Activation::Silu as _;
fn Activation__Silu() -> precedent_kernels::Activation { precedent_kernels::Activation::Silu }
use precedent_kernels::Activation::Gelu as _;
fn Activation__Gelu() -> precedent_kernels::Activation { precedent_kernels::Activation::Gelu }
use precedent_kernels::Activation::GeluTanh as _;
fn Activation__GeluTanh() -> precedent_kernels::Activation { precedent_kernels::Activation::GeluTanh }
fn Activation__traits_1(value: precedent_kernels::Activation) -> impl Clone + Copy + Send + Sync + std::fmt::Debug { value }

use precedent_kernels::Bias as _;
fn Bias__field_table<'a>(value: &precedent_kernels::Bias<'a>) -> *const &'a [f32] { &raw const value.table }
fn Bias__field_reach<'a>(value: &precedent_kernels::Bias<'a>) -> *const usize { &raw const value.reach }
fn Bias__traits_1<'a>(value: precedent_kernels::Bias<'a>) -> impl Clone + Copy + Send + Sync + std::fmt::Debug { value }

use precedent_kernels::Blocks as _;
use precedent_kernels::Blocks::Q4K as _;
fn Blocks__Q4K() -> precedent_kernels::Blocks { precedent_kernels::Blocks::Q4K }
use precedent_kernels::Blocks::Q6K as _;
fn Blocks__Q6K() -> precedent_kernels::Blocks { precedent_kernels::Blocks::Q6K }
use precedent_kernels::Blocks::Q8 as _;
fn Blocks__Q8() -> precedent_kernels::Blocks { precedent_kernels::Blocks::Q8 }
fn Blocks__traits_1(value: precedent_kernels::Blocks) -> impl Clone + Copy + Send + Sync + std::fmt::Debug { value }

use precedent_kernels::Element as _;
fn Element__to_f32<Implementor: precedent_kernels::Element>(this: Implementor) -> f32 { <Implementor as precedent_kernels::Element>::to_f32(this) }
fn Element__from_f32<Implementor: precedent_kernels::Element>(value: f32) -> Implementor { <Implementor as precedent_kernels::Element>::from_f32(value) }
unsafe fn Element__widen<Implementor: precedent_kernels::Element>(line: &[Implementor; 16]) -> [std::arch::x86_64::__m256; 2] { unsafe { <Implementor as precedent_kernels::Element>::widen(line) } }
unsafe fn Element__widen_512<Implementor: precedent_kernels::Element>(line: &[Implementor; 16]) -> std::arch::x86_64::__m512 { unsafe { <Implementor as precedent_kernels::Element>::widen_512(line) } }
unsafe impl precedent_kernels::Element for Outsider {
    fn to_f32(self: Self) -> f32 { unreachable!() }
    fn from_f32(value: f32) -> Self { unreachable!() }
    unsafe fn widen(line: &[Self; 16]) -> [std::arch::x86_64::__m256; 2] { unreachable!() }
    unsafe fn widen_512(line: &[Self; 16]) -> std::arch::x86_64::__m512 { unreachable!() }
}
fn Element__traits_1(value: f32) -> impl precedent_kernels::Element { value }
fn Element__traits_2(value: half::bf16) -> impl precedent_kernels::Element { value }
fn Element__traits_3(value: half::f16) -> impl precedent_kernels::Element { value }

use precedent_kernels::Heads as _;
fn Heads__field_queries(value: &precedent_kernels::Heads) -> *const usize { &raw const value.queries }
fn Heads__field_keys(value: &precedent_kernels::Heads) -> *const usize { &raw const value.keys }
fn Heads__field_size(value: &precedent_kernels::Heads) -> *const usize { &raw const value.size }
fn Heads__traits_1(value: precedent_kernels::Heads) -> impl Clone + Copy + Send + Sync + std::fmt::Debug { value }

use precedent_kernels::Kernels as _;
fn Kernels__pages<T: precedent_kernels::Element>(this: precedent_kernels::Kernels, heads: precedent_kernels::Heads, pages: usize) -> Option<precedent_kernels::Pages<T>> { precedent_kernels::Kernels::pages::<T>(this, heads, pages) }
fn Kernels__attend(this: precedent_kernels::Kernels, heads: precedent_kernels::Heads, lengths: &[usize], sight: precedent_kernels::Sight<'_>, argument_4: [&[f32]; 3]) -> Vec<f32> { precedent_kernels::Kernels::attend(this, heads, lengths, sight, argument_4) }
fn Kernels__dense<T: precedent_kernels::Element>(this: precedent_kernels::Kernels, weights: &[T], inputs: usize) -> Box<dyn precedent_kernels::Matrix> { precedent_kernels::Kernels::dense::<T>(this, weights, inputs) }
fn Kernels__quantized(this: precedent_kernels::Kernels, format: precedent_kernels::Blocks, bytes: &[u8], inputs: usize) -> Box<dyn precedent_kernels::Matrix> { precedent_kernels::Kernels::quantized(this, format, bytes, inputs) }
fn Kernels__activate(this: precedent_kernels::Kernels, function: precedent_kernels::Activation, values: &[f32], gates: Option<&[f32]>) -> Vec<f32> { precedent_kernels::Kernels::activate(this, function, values, gates) }
fn Kernels__normalize(this: precedent_kernels::Kernels, rows: &[f32], weights: &[f32], bias: Option<&[f32]>, epsilon: f32) -> Vec<f32> { precedent_kernels::Kernels::normalize(this, rows, weights, bias, epsilon) }
fn Kernels__detect() -> Option<precedent_kernels::Kernels> { precedent_kernels::Kernels::detect() }
fn Kernels__traits_1(value: precedent_kernels::Kernels) -> impl Clone + Copy + Send + Sync + std::fmt::Debug { value }

use precedent_kernels::Matrix as _;
fn Matrix__apply<Implementor: precedent_kernels::Matrix>(this: &Implementor, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32> { <Implementor as precedent_kernels::Matrix>::apply(this, inputs, bias) }
fn Matrix__row<Implementor: precedent_kernels::Matrix>(this: &Implementor, index: usize) -> Vec<f32> { <Implementor as precedent_kernels::Matrix>::row(this, index) }
fn Matrix(value: &dyn precedent_kernels::Matrix) {}
impl precedent_kernels::Matrix for Outsider {
    fn apply(self: &Self, inputs: &[f32], bias: Option<&[f32]>) -> Vec<f32> { unreachable!() }
    fn row(self: &Self, index: usize) -> Vec<f32> { unreachable!() }
}

use precedent_kernels::PAGE as _;
const _: usize = precedent_kernels::PAGE;

use precedent_kernels::Pages as _;
fn Pages__write<T: precedent_kernels::Element>(this: &mut precedent_kernels::Pages<T>, spans: &[precedent_kernels::Span<'_>], keys: &[f32], values: &[f32]) { precedent_kernels::Pages::<T>::write(this, spans, keys, values) }
fn Pages__copy<T: precedent_kernels::Element>(this: &mut precedent_kernels::Pages<T>, from: u32, to: u32) { precedent_kernels::Pages::<T>::copy(this, from, to) }
fn Pages__attend<T: precedent_kernels::Element>(this: &precedent_kernels::Pages<T>, spans: &[precedent_kernels::Span<'_>], sight: precedent_kernels::Sight<'_>, queries: &[f32]) -> Vec<f32> { precedent_kernels::Pages::<T>::attend(this, spans, sight, queries) }
fn Pages__traits_1<T>(value: precedent_kernels::Pages<T>) -> impl Send where T: Send { value }
fn Pages__traits_2<T>(value: precedent_kernels::Pages<T>) -> impl Sync where T: Sync { value }

use precedent_kernels::Sight as _;
fn Sight__field_scale<'a>(value: &precedent_kernels::Sight<'a>) -> *const f32 { &raw const value.scale }
fn Sight__field_behind<'a>(value: &precedent_kernels::Sight<'a>) -> *const usize { &raw const value.behind }
fn Sight__field_ahead<'a>(value: &precedent_kernels::Sight<'a>) -> *const usize { &raw const value.ahead }
fn Sight__field_bias<'a>(value: &precedent_kernels::Sight<'a>) -> *const Option<precedent_kernels::Bias<'a>> { &raw const value.bias }
fn Sight__traits_1<'a>(value: precedent_kernels::Sight<'a>) -> impl Clone + Copy + Send + Sync + std::fmt::Debug { value }

use precedent_kernels::Span as _;
fn Span__field_pages<'a>(value: &precedent_kernels::Span<'a>) -> *const &'a [u32] { &raw const value.pages }
fn Span__field_length<'a>(value: &precedent_kernels::Span<'a>) -> *const usize { &raw const value.length }
fn Span__field_rows<'a>(value: &precedent_kernels::Span<'a>) -> *const std::ops::Range<usize> { &raw const value.rows }
fn Span__traits_1<'a>(value: precedent_kernels::Span<'a>) -> impl Clone + Send + Sync + std::fmt::Debug { value }
