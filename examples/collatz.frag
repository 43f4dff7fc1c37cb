// Loops, breaks, fall-through, early returns and a discard, for a compiler to turn into SPIR-V.
#version 450
layout(location = 0) flat in int start;
layout(location = 0) out vec4 colour;

int steps(int n) {
    for (int count = 0; count < 100 && n > 0; count++) {
        switch (n % 4) {
        case 0: n /= 2;
        case 2: n /= 2; continue;
        case 1: if (n == 1) return count;
        default: n = 3 * n + 1; break;
        }
        if (n > 10000) break;
    }
    return -1;
}

void main() {
    int n = start;
    do {
        if (steps(n) < 0) discard;
        while (true) { if (--n % 3 == 0) break; }
    } while (n > 5 || steps(n + 1) > 7);
    colour = vec4(n);
}
