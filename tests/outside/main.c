// A user's C program, which `cargo xtask outside` builds outside the checkout.
#include <curand.h>
#include <stdio.h>

int main(void) {
  curandGenerator_t generator;
  unsigned words[2];
  if (curandCreateGeneratorHost(&generator, CURAND_RNG_PSEUDO_PHILOX4_32_10) ||
      curandSetPseudoRandomGeneratorSeed(generator, 1234) || curandGenerate(generator, words, 2))
    return 1;
  printf("%u %u\n", words[0], words[1]);
}
