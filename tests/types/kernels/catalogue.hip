// One kernel for each kind of C type. Only their signatures matter.
#include "hip.h"

KERNEL saxpy(unsigned n, float a, const float *x, float *y) { WORK; }

// Only `restrict` makes the compiler say what a kernel does with a buffer.
KERNEL copy(float *__restrict from, float *__restrict to) { *to = *from; }

struct BlurParams { unsigned tileWidth, tileHeight; float sigma; };
KERNEL blur(BlurParams params, float *image) { WORK; }

struct alignas(16) Counter { int count; };
KERNEL count(Counter counter) { WORK; }

enum Filter { FILTER_NEAREST, FILTER_LINEAR, FILTER_NONE = -1 };
struct Light { float4 colour; float position[3]; bool on; };
struct Scene { Light lights[2]; const float *weights; Filter filter; __half gain; __bf16 bias; };
KERNEL render(Scene scene, Filter filter, bool clear) { WORK; }

struct Particle { float mass; int charge; };
KERNEL step(Particle *particles, unsigned n, Particle origin) { WORK; }

struct Tree;
struct Branch { Tree *tree; float length; };
struct Tree { Branch *branches; Tree *parent; int depth; };
KERNEL grow(const Tree *root) { WORK; }

struct Flags {
    char tag;
    unsigned low : 3, high : 9;
    union { int whole; float real; };
    union Cell { short pair[2]; int both; } cell;
};
KERNEL flag(Flags flags) { WORK; }

struct __attribute__((packed)) Header { unsigned char kind; unsigned length; };
KERNEL parse(Header header) { WORK; }

struct Empty {};
struct Handle { float *data; };
KERNEL tagged(Empty tag, Handle handle, int2 origin, const float4 *pixels) { WORK; }

struct Extent { int width; };
struct Matrix : Extent, Empty {
    static int instances;
    struct { int n, N; };
    [[no_unique_address]] Empty allocator;
    double cells[2][3];
    int rest[];
};
KERNEL solve(const Matrix *matrix) { WORK; }

template <class T> struct View { T *data; long length; };
typedef struct { short type; long long selfID; } sample_t;
namespace audio { struct Extent { float seconds; }; }
struct Track { sample_t *samples; long count; Extent size; audio::Extent length; Filter filter; };
KERNEL mix(Track track, View<float> out) { WORK; }

enum Phase { PhaseRising, PhaseFading };
struct Spark { char age; float4 velocity; Phase phase; };
KERNEL emit(Spark *sparks, unsigned n, Spark first) { WORK; }

struct complex { _Complex double _M_value; };
KERNEL rotate(complex by) { WORK; }
