extern "C" {

__attribute__((device)) unsigned answer = 42;

__attribute__((global)) void scale(unsigned n, float factor, float *data) {
    data[n + answer] *= factor;
}

__attribute__((global)) void idle() {}

}
